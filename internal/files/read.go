package files

import (
	"errors"
	"io"
	"os"
	"slices"
	"syscall"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/storage"
)

// MaxFileSize is the most that one sample's file may hold.
const MaxFileSize = 1 << 30

// ReadFile returns a file's bytes, in buffer if they fit there.
func (x *Index) ReadFile(i int, buffer []byte) ([]byte, error) {
	if x.Remote() && x.isRemote(i) {
		return x.readRemote(i, buffer)
	}
	return x.readLocal(i, buffer)
}

// readLocal uses bare system calls because os.File doubles the cost of a small file, and allocates.
func (x *Index) readLocal(i int, buffer []byte) ([]byte, error) {
	buffer = x.appendPath(buffer[:0], i)
	file, err := openFile(buffer)
	if err != nil {
		return buffer, x.classify(err)
	}
	defer syscall.Close(file)
	for buffer = buffer[:0]; ; {
		if len(buffer) == cap(buffer) {
			size, err := syscall.Seek(file, 0, io.SeekEnd)
			if err == nil {
				_, err = syscall.Seek(file, int64(len(buffer)), io.SeekStart)
			}
			if err != nil {
				return buffer, x.classify(err)
			}
			if size = max(size, int64(len(buffer))); size > MaxFileSize {
				return buffer, fault.OverLimit.Errorf("the file has %d bytes, and the limit is %d", size, MaxFileSize)
			}
			buffer = slices.Grow(buffer, int(size)-len(buffer)+1)
		}
		switch n, err := syscall.Read(file, buffer[len(buffer):cap(buffer)]); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return buffer, x.classify(err)
		case n == 0:
			x.entries[i].size.Store(uint32(len(buffer)))
			return buffer, nil
		default:
			buffer = buffer[:len(buffer)+n]
		}
	}
}

// classify blames the sample, unless the fault lies with the process or the whole file system.
func (x *Index) classify(err error) error {
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		return fault.Errorf(fault.SourceUnavailable, "cannot open a file under %s: %w; raise the limit with ulimit -n", storage.Redact(x.root), err)
	}
	if _, rootErr := os.Stat(x.root); rootErr != nil && !storage.IsRemote(x.root) {
		return fault.Errorf(fault.SourceUnavailable, "the dataset is gone: %w", rootErr)
	}
	return fault.Unreadable.Errorf("%v (paths start at %s)", err, storage.Redact(x.root))
}
