//go:build unix

// Package guard gives tests memory that ends at an unreadable page, so that assembly which overruns it crashes.
package guard

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// Bytes returns size zero bytes that last until the test ends.
func Bytes(t testing.TB, size int) []byte {
	t.Helper()
	page := os.Getpagesize()
	end := (size/page + 1) * page
	memory, err := unix.Mmap(-1, 0, end+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	if err := unix.Mprotect(memory[end:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	return memory[end-size : end : end]
}
