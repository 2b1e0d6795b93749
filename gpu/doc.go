// Package gpu is the CUDA back end: workers decode into pinned memory, and stream workers turn it into
// batches in device memory. It loads NVIDIA's driver at run time, and needs nothing else.
package gpu

//go:generate go run ./internal/genptx kernels/module.cu kernels/module.ptx
