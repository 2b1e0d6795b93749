package files

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// openFile opens a path for reading without copying it. O_NONBLOCK keeps a named pipe from hanging a worker.
func openFile(path []byte) (int, error) {
	path = append(path, 0)
	workingFolder := unix.AT_FDCWD
	for {
		file, _, errno := unix.Syscall6(unix.SYS_OPENAT, uintptr(workingFolder), uintptr(unsafe.Pointer(&path[0])),
			unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0, 0, 0)
		if errno == 0 {
			return int(file), nil
		}
		if errno != unix.EINTR {
			return -1, errno
		}
	}
}
