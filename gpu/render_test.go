//go:build linux && !nogpu

package gpu

import (
	"image"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/internal/kernel"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/internal/testenv"
)

func TestImageNetSizesEqualTheCPUs(t *testing.T) {
	onAnyDriver(t, func() {
		b := open(t, classifier(2))
		for seed, window := range []int{290, 290, 100, 224, 630, 700} {
			check(t, deliver(t, b, uint64(seed), window, 224))
		}
		check(t, b.Close())
	})
}

func TestMoreRowsThanAGridHas(t *testing.T) {
	onAnyDriver(t, func() {
		b := open(t, classifier(1))
		erased := primitive.Pass{Kind: primitive.KindEraseStored, Extent: image.Pt(1, 1), Erase: primitive.Erase{Box: image.Rect(0, 0, 1, 1), Random: true}}
		for _, passes := range [][]primitive.Pass{shrink(2, 1), append(shrink(2, 1), erased)} {
			a, err := b.Assemble(1)
			check(t, err)
			var own pixel.Buffer
			var scratch kernel.Scratch
			source, row := fill(rand.New(rand.NewPCG(1, 0)), own.Image(2, 2, 3)), make([]byte, 3*4)
			scratch.Render(row, source, passes, b.spec.Stores[0])
			a.Render(&scratch, 0, 0, source, passes)

			const rows = cuda.MaxGridHeight + 2
			labels := make([]byte, rows*8)
			d, err := a.Finish(make([]int, rows), classifierOutputs(rows, 1, labels), nil)
			check(t, err)
			check(t, verify(t, d, [][]byte{slices.Repeat(row, rows), labels}))
			d.Release(0)
		}
		check(t, b.Close())
	})
}

func TestBatchesMayBeEmpty(t *testing.T) {
	onAnyDriver(t, func() {
		noBoxes := tensor.Tensor{DType: tensor.Float32, Shape: tensor.Shape{2, 0, 4}}
		for _, outputs := range [][]tensor.Tensor{nil, {noBoxes}, {noBoxes, noBoxes}} {
			stores := []*primitive.Store{nil, classifier(2).Stores[0]}[:len(outputs)]
			b := open(t, plan.BackendSpec{Stores: stores, BatchSize: 2, Prefetch: 1})
			for range 2 {
				a, err := b.Assemble(2)
				check(t, err)
				d, err := a.Finish(ascending(2), outputs, nil)
				check(t, err)
				check(t, verify(t, d, make([][]byte, len(outputs))))
				d.Release(0)
			}
			check(t, b.Close())
		}
	})
}

func TestPTXAssembles(t *testing.T) {
	skipOnHardware(t)
	ptxas := testenv.Tool(t, "cuda", "bin", "ptxas")
	for _, architecture := range []string{"sm_70", "sm_90"} {
		command := exec.CommandContext(t.Context(), ptxas, "--gpu-name", architecture, "--warning-as-error", "--warn-on-local-memory-usage",
			"--output-file", filepath.Join(t.TempDir(), "module.cubin"), filepath.Join("kernels", "module.ptx"))
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", architecture, err, output)
		}
	}
	if !strings.Contains(modulePTX, "\n.version 8.0\n.target sm_70\n") {
		t.Error("the PTX asks for more than the oldest driver and GPU that Open accepts")
	}
}
