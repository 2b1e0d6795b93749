package primitive

import "image"

// Mix combines each row of a batch of floating-point images with another row, as both were before the mix.
type Mix struct {
	// Partners names the other row, for each row. A row that is its own partner stays as it is.
	Partners []int
	// A row takes its partner's elements inside Box, if Blends is false.
	Box image.Rectangle
	// Otherwise it becomes own*Weight + other*(1-Weight), rounded to float32 after each operation.
	Blends bool
	Weight float32
}
