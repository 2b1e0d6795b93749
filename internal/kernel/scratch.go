// Package kernel carries out primitives on the CPU. Each kernel has a portable version, and an AVX2 twin that gives the same bytes.
package kernel

// Scratch is one worker's reusable memory. The zero value is ready.
type Scratch struct{}
