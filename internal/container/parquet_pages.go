package container

import (
	"sync"

	"github.com/stoker-ml/stoker/internal/storage"
)

// hugePage is the size from which pages share one pool. A spare of each size would be more than the memory limit counts.
const hugePage = 16 << 20

var sparePages sync.Pool

// newPage returns memory with any content.
func newPage(size int) []byte {
	if size < hugePage {
		return storage.NewBuffer(size)
	}
	if spare, found := sparePages.Get().(*[]byte); found && cap(*spare) >= size {
		return (*spare)[:size]
	}
	return make([]byte, size, size+size/16) // so that it suits the next page too
}

func freePage(page []byte) {
	if cap(page) < hugePage {
		storage.FreeBuffer(page)
	} else {
		sparePages.Put(&page)
	}
}
