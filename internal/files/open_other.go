//go:build !linux && !windows

package files

import "syscall"

// openFile opens a path for reading. O_NONBLOCK keeps a named pipe from hanging a worker.
func openFile(path []byte) (int, error) {
	return syscall.Open(string(path), syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0)
}
