package files

import "syscall"

func openFile(path []byte) (syscall.Handle, error) {
	return syscall.Open(string(path), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
}
