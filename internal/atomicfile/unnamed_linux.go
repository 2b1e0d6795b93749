package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// createUnnamed gives the file its name only when it is whole, so a kill leaves nothing behind.
func createUnnamed(path string, write func(io.Writer) error) error {
	descriptor, err := unix.Open(filepath.Dir(path), unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, 0o666)
	if err != nil {
		return errors.ErrUnsupported
	}
	file := os.NewFile(uintptr(descriptor), path)
	if err = fill(file, write); err == nil {
		if err = unix.Linkat(unix.AT_FDCWD, fmt.Sprintf("/proc/self/fd/%d", descriptor), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW); err != nil {
			err = &os.PathError{Op: "create", Path: path, Err: err}
		}
	}
	return errors.Join(err, file.Close())
}
