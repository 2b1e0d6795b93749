// Package gpu is the CUDA back end: workers decode into pinned memory, and stream workers turn it into
// batches in device memory. It loads NVIDIA's driver at run time, and needs nothing else.
// Programs use it through package engine.
//
// Each image's passes are shared out between the CPU and the device (share.go), and the device's are compiled
// to steps (program.go). The steps of a batch are then gathered into a few launches (schedule.go).
package gpu

//go:generate go run ./internal/genptx kernels/module.cu kernels/module.ptx
//go:generate go run ./internal/genptx ../examples/cu/kernel/means.cu ../examples/cu/kernel/means.ptx
