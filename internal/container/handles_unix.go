//go:build unix

package container

import "syscall"

func openFileLimit() uint64 {
	var limit syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // it fails only for a wrong argument
	return limit.Cur
}
