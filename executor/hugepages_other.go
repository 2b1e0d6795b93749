//go:build !linux

package executor

func preferHugePages([]byte) {}
