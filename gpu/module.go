//go:build linux && !nogpu

package gpu

import (
	_ "embed"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/internal/sizing"
)

//go:embed kernels/module.ptx
var modulePTX string

// kernelID names one of the module's kernels. Those that carry out steps come first, in the order that images
// mostly need them, so that few rounds of launches take a batch through.
type kernelID int

const (
	resampleRowsKernel kernelID = iota
	blurRowsKernel
	sweepKernel
	tabulateKernel
	stepKernels

	mixKernel = iota - 1
	analyzeKernel
	finishKernel
)

var kernelNames = [...]string{
	resampleRowsKernel: "resampleRows", blurRowsKernel: "blurRows", sweepKernel: "sweep", tabulateKernel: "tabulate",
	mixKernel: "mix", analyzeKernel: "analyze", finishKernel: "finish",
}

const blockThreads = 256

// module is the kernels, loaded on a device.
type module struct {
	cuda.Module
	kernels [len(kernelNames)]cuda.Kernel
}

func (m *module) load() (err error) {
	m.Module, err = cuda.LoadModule(modulePTX)
	for id := 0; id < len(kernelNames) && err == nil; id++ {
		m.kernels[id], err = m.Kernel(kernelNames[id])
	}
	return err
}

// gridOf has at least the given number of threads for each image.
func gridOf(threads, images int) cuda.Grid {
	return cuda.Grid{X: sizing.CeilDiv(threads, blockThreads), Y: images, Z: 1, Threads: blockThreads}
}
