package ops

import (
	"sync"

	"github.com/stoker-ml/stoker/internal/tensor"
)

// photographs are the kinds that colour steps take.
var photographs = []Kind{tensor.ImageKind}

// recolours gives Infer to a step that changes levels, which kernels do in 8 bits only.
type recolours struct{}

func (recolours) Infer(in Field) (Field, error) {
	if in.DType == tensor.Uint16 {
		return in, &Mistake{Message: "the levels of a 16-bit image cannot be changed", Suggestion: "decode it with dtype: uint8, or only crop and flip it"}
	}
	return in, nil
}

// curves makes a lookup table for each setting from 0 to most. They are built on first use and shared,
// so that describing a sample allocates nothing.
func curves(most int, curve func(setting, level int) int) func(setting int) *[3][256]uint8 {
	all := sync.OnceValue(func() [][3][256]uint8 {
		tables := make([][3][256]uint8, most+1)
		for setting := range tables {
			planes := &tables[setting]
			for level := range planes[0] {
				planes[0][level] = uint8(curve(setting, level))
			}
			planes[1], planes[2] = planes[0], planes[0]
		}
		return tables
	})
	return func(setting int) *[3][256]uint8 { return &all()[min(max(setting, 0), most)] }
}
