//go:build linux && !nogpu

package gpu

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"math/rand/v2"
	"time"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/gpu/internal/monitor"
	"github.com/stoker-ml/stoker/internal/kernel"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Driver names the newest CUDA that the driver supports, or says why the driver cannot be used.
func Driver() (string, error) {
	if err := cuda.Init(); errors.Is(err, cuda.ErrNoDriver) || errors.Is(err, cuda.ErrNoDevice) {
		return "", absence{err}
	} else if err != nil {
		return "", err
	}
	return cuda.Version(), nil
}

// Examine runs kernels on a device, compares their bytes with the CPU's, and times a copy.
func Examine(ordinal int) (found Examination, err error) {
	store := primitive.Normalize(tensor.Float32, primitive.CHW, []float32{0.485, 0.456, 0.406}, []float32{0.229, 0.224, 0.225})
	opened, err := Open(ordinal, plan.BackendSpec{Stores: []*primitive.Store{store}, BatchSize: 1, Prefetch: 1})
	if err != nil {
		return found, err
	}
	b := opened.(*backend)
	found.GPU = *b.Stats()
	if found.Unmonitored = b.unmonitored; errors.Is(found.Unmonitored, monitor.ErrAbsent) {
		found.Unmonitored = absence{found.Unmonitored}
	}
	if err = b.compareWithCPU(); err == nil {
		found.Bandwidth, err = b.timeCopy()
	}
	return found, cmp.Or(err, b.Close())
}

func (b *backend) compareWithCPU() error {
	const window, side = 96, 64
	var recipe primitive.Recipe
	recipe.Begin(image.Pt(window, window), false, true)
	recipe.Resize(image.Pt(side, side), primitive.Bicubic)
	recipe.Saturation(1.3)
	recipe.Blur(image.Pt(5, 5), 1, 1)
	recipe.Equalize()

	source := new(pixel.Buffer).Image(window, window, 3)
	_, _ = rand.NewChaCha8([32]byte{}).Read(source.Pix) // it does not fail
	output, scratch := tensor.Tensor{DType: tensor.Float32, Shape: tensor.Shape{1, 3, side, side}}, new(kernel.Scratch)
	want := make([]byte, byteSize(output))
	scratch.Render(want, source, recipe.Passes, b.spec.Stores[0])

	a, err := b.Assemble(1)
	if err != nil {
		return err
	}
	a.Render(scratch, 0, 0, source, recipe.Passes)
	d, err := a.Finish([]int{0}, []tensor.Tensor{output}, nil)
	if err != nil {
		return err
	}
	defer d.Release(0)
	got, err := d.Host(0)
	if err == nil && !bytes.Equal(got, want) {
		return fmt.Errorf("%s: the kernels' bytes differ from the CPU's", b.name)
	}
	return err
}

// timeCopy returns the best of a few copies from pinned memory, in bytes a second.
func (b *backend) timeCopy() (best float64, err error) {
	const size, rounds = 32 << 20, 4
	err = b.context.DoAside(func() (err error) {
		var pinned cuda.Pinned
		w := worker{backend: b}
		defer func() { err = cmp.Or(err, w.close(), pinned.Free()) }()
		if pinned, err = cuda.AllocatePinned(size); err == nil {
			err = cmp.Or(w.open(), b.outputs.grow(&w.input, size))
		}
		for i := 0; i < rounds && err == nil; i++ {
			start := time.Now()
			err = cmp.Or(w.stream.Upload(w.input, pinned), w.stream.Record(w.copied), w.copied.Wait())
			best = max(best, size/time.Since(start).Seconds())
		}
		return err
	})
	b.fail(err)
	return best, b.failed()
}
