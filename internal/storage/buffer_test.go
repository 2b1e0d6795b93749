package storage_test

import (
	"testing"

	"github.com/stoker-ml/stoker/internal/storage"
)

func TestBuffersFitClosely(t *testing.T) {
	for size := 0; size < 1<<22; size += size/37 + 1 {
		storage.FreeBuffer(make([]byte, size))
		buffer := storage.NewBuffer(size + 1)
		if len(buffer) != size+1 || cap(buffer) > max(64, len(buffer)+len(buffer)/8) {
			t.Fatalf("asked for %d bytes, and got %d of %d", size+1, len(buffer), cap(buffer))
		}
		storage.FreeBuffer(buffer)
	}
}
