//go:build !unix

package guard

import "testing"

// Pages returns ordinary memory.
func Pages(_ testing.TB, size int) []byte { return make([]byte, size) }
