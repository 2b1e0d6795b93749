// Package sizing rounds lengths up, and fits reused slices to them.
package sizing

import "slices"

// CeilDiv is the number of units that hold a length.
func CeilDiv(length, unit int) int { return (length + unit - 1) / unit }

// RoundUp is the least multiple of unit that holds a length.
func RoundUp(length, unit int) int { return CeilDiv(length, unit) * unit }

// Resize returns n elements, in the memory of s if they fit. Those that s had keep their values, and so any memory that they own.
func Resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
