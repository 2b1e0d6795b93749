// Package guard gives tests memory next to unreadable pages, so that assembly which strays from it crashes.
package guard

import "testing"

// Bytes returns size zero bytes that end at an unreadable page, and last until the test ends.
func Bytes(t testing.TB, size int) []byte {
	t.Helper()
	memory := Pages(t, size)
	return memory[len(memory)-size:]
}
