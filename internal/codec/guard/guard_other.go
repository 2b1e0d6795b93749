//go:build !unix

package guard

import "testing"

// Bytes returns ordinary memory.
func Bytes(_ testing.TB, size int) []byte { return make([]byte, size) }
