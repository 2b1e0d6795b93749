package npy

import (
	"golang.org/x/sys/cpu"

	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	if cpu.X86.HasAVX2 && cpu.X86.HasF16C {
		vectorKernels = []vectorKernel{
			{TypeOf(tensor.Uint16), TypeOf(tensor.Int64), uint16ToInt64},
			{TypeOf(tensor.Uint32), TypeOf(tensor.Int64), uint32ToInt64},
			{TypeOf(tensor.Uint16), TypeOf(tensor.Int32), uint16ToInt32},
			{TypeOf(tensor.Uint8), TypeOf(tensor.Int64), uint8ToInt64},
			{TypeOf(tensor.Uint8), TypeOf(tensor.Float32), uint8ToFloat32},
			{TypeOf(tensor.Uint16), TypeOf(tensor.Float32), uint16ToFloat32},
			{TypeOf(tensor.Int16), TypeOf(tensor.Float32), int16ToFloat32},
			{TypeOf(tensor.Float16), TypeOf(tensor.Float32), float16ToFloat32},
			{TypeOf(tensor.Float32), TypeOf(tensor.Float16), float32ToFloat16},
			{TypeOf(tensor.Float64), TypeOf(tensor.Float32), float64ToFloat32},
		}
	}
}
