package files

import (
	"errors"
	"fmt"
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
			size, err := x.sizeOf(i)
			if err != nil {
				return buffer, err
			}
			buffer = slices.Grow(buffer, max(size-len(buffer), 0)+1)
		}
		switch n, err := syscall.Read(file, buffer[len(buffer):cap(buffer)]); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return buffer, x.classify(err)
		case n == 0 && len(buffer) == 0: // as a pipe without a writer is too
			_, err := x.sizeOf(i)
			return buffer, err
		case n == 0:
			x.entries[i].size.Store(uint32(len(buffer)))
			return buffer, nil
		default:
			buffer = buffer[:len(buffer)+n]
		}
	}
}

// sizeOf refuses a file that is too large, and a device or a pipe, which may have no end.
func (x *Index) sizeOf(i int) (int, error) {
	switch info, err := os.Stat(x.Path(i)); {
	case err != nil:
		return 0, x.classify(err)
	case !info.Mode().IsRegular():
		return 0, fault.Unreadable.Errorf("it is not a regular file")
	case info.Size() > MaxFileSize:
		return 0, fault.OverLimit.Errorf("the file has %d bytes, and the limit is %d", info.Size(), MaxFileSize)
	default:
		return int(info.Size()), nil
	}
}

// classify blames the sample, unless the fault lies with the process or the whole file system.
func (x *Index) classify(err error) error {
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		return storage.Unavailable(fmt.Errorf("cannot open a file under %s: %w", storage.Redact(x.root), err))
	}
	if rootErr := checkRoot(x.root); rootErr != nil && !storage.IsRemote(x.root) {
		return fault.Errorf(fault.SourceUnavailable, "the dataset is gone: %w", rootErr)
	}
	return fault.Unreadable.Errorf("%v (paths start at %s)", err, storage.Redact(x.root))
}

// checkRoot fails for a folder that is missing, or empty as a mount point is once its file system has gone.
func checkRoot(root string) error {
	folder, err := os.Open(root)
	if err != nil {
		_, err = os.Stat(root) // its files may be readable though it cannot be listed
		return err
	}
	defer folder.Close()
	if _, err := folder.ReadDir(1); errors.Is(err, io.EOF) {
		return fmt.Errorf("%s is empty", root)
	}
	return nil
}
