//go:build linux && !nogpu

package gpu

import (
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/internal/kernel"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/internal/testenv"
)

// view is one rendered output. All of them read the same canvas.
type view struct {
	store         *primitive.Store
	width, height int
}

func TestBytesEqualTheCPUs(t *testing.T) {
	onAnyDriver(t, func() {
		batches := 12
		if onHardware() {
			batches = 200
		}
		for _, planes := range []int{1, 3, 6} {
			random := rand.New(rand.NewPCG(uint64(planes), 0))
			spec := plan.BackendSpec{Stores: append(everyStore(planes), nil), BatchSize: 8, Prefetch: 3}
			b := open(t, spec)
			for range batches / spec.Prefetch {
				var finished []func()
				for range spec.Prefetch {
					d, want := randomBatch(t, random, b, planes)
					finished = append(finished, func() { check(t, verify(t, d, want)); d.Release(0) })
				}
				for _, finish := range finished {
					finish()
				}
			}
			check(t, b.Close())
		}
	})
}

func everyStore(planes int) (stores []*primitive.Store) {
	for _, layout := range []primitive.Layout{primitive.CHW, primitive.HWC} {
		stores = append(stores, &primitive.Store{DType: tensor.Uint8, Layout: layout})
		if planes <= 3 {
			for _, dtype := range []tensor.DType{tensor.Float16, tensor.BFloat16, tensor.Float32} {
				stores = append(stores, primitive.Normalize(dtype, layout, imagenetMean[:planes], imagenetStd[:planes]))
			}
		}
	}
	return stores
}

// randomBatch fills slots side by side, abandons or repeats some, and returns what the CPU makes of the same.
func randomBatch(t *testing.T, random *rand.Rand, b *backend, planes int) (plan.Delivery, [][]byte) {
	var views []view
	for _, store := range b.spec.Stores[:len(b.spec.Stores)-1] {
		views = append(views, view{store, 1 + random.IntN(48), 1 + random.IntN(48)})
	}
	slots := 1 + random.IntN(b.spec.BatchSize)
	a, err := b.Assemble(slots)
	check(t, err)

	samples := make([][][]byte, slots)
	var workers sync.WaitGroup
	for slot := range slots {
		random := rand.New(rand.NewPCG(random.Uint64(), 0))
		workers.Go(func() { samples[slot] = randomSample(random, a, slot, planes, views) })
	}
	workers.Wait()

	rows := slices.DeleteFunc(ascending(slots), func(slot int) bool { return samples[slot] == nil })
	if len(rows) == slots {
		rows = append(rows, 0, slots-1)
	}
	var outputs []tensor.Tensor
	want := make([][]byte, len(views))
	for i, v := range views {
		for _, slot := range rows {
			want[i] = append(want[i], samples[slot][i]...)
		}
		output := tensor.Tensor{DType: v.store.DType, Shape: tensor.Shape{len(rows), v.height * v.width * planes}}
		if planes == 6 && v.store.Layout == primitive.HWC {
			output = tensor.Tensor{DType: tensor.Uint16, Shape: tensor.Shape{len(rows), v.height, v.width, 3}}
		}
		outputs = append(outputs, output)
	}
	labels := make([]int64, len(rows))
	for i := range labels {
		labels[i] = random.Int64()
	}
	want = append(want, slices.Clone(tensor.Bytes(labels)))
	d, err := a.Finish(rows, append(outputs, tensor.Tensor{DType: tensor.Int64, Shape: tensor.Shape{len(rows)}, Data: tensor.Bytes(labels)}))
	check(t, err)
	clear(labels)
	return d, want
}

// randomSample returns the CPU's bytes for each view, or nil for a sample that turns out to be bad.
func randomSample(random *rand.Rand, a plan.Assembly, slot, planes int, views []view) (want [][]byte) {
	var own pixel.Buffer
	var scratch kernel.Scratch
	width, height := 1+random.IntN(90), 1+random.IntN(90)
	source := own.Image(width, height, planes)
	if random.IntN(4) > 0 {
		source = a.Canvas(&own, width, height, planes)
	}
	defer func() { fill(random, own.Image(width, height, planes)) }()
	fill(random, source)
	if random.IntN(8) == 0 {
		return nil
	}
	for output, v := range views {
		window, passes := source, []primitive.Resample(nil)
		width, height := width, height
		for random.IntN(5) == 0 {
			pass := randomPass(random, width, height, 1+random.IntN(60), 1+random.IntN(60))
			passes, width, height = append(passes, pass), pass.X.Length, pass.Y.Length
		}
		passes = append(passes, randomPass(random, width, height, v.width, v.height))
		if reach := passes[0].Reach(); random.IntN(2) == 0 {
			window = source.Crop(reach)
			passes[0].Rebase(reach.Min)
		}
		bytes := make([]byte, v.width*v.height*planes*v.store.DType.Size())
		scratch.Render(bytes, window, passes, v.store)
		a.Render(&scratch, slot, output, window, passes)
		want = append(want, bytes)
	}
	return want
}

func randomPass(random *rand.Rand, sourceWidth, sourceHeight, width, height int) primitive.Resample {
	pass := primitive.Resample{
		X:      randomAxis(random, sourceWidth, width),
		Y:      randomAxis(random, sourceHeight, height),
		Filter: []primitive.Filter{primitive.Nearest, primitive.Bilinear, primitive.Bicubic, primitive.Lanczos}[random.IntN(4)],
		Border: []primitive.Border{primitive.Constant, primitive.Edge, primitive.Reflect, primitive.Symmetric}[random.IntN(4)],
	}
	for i := range pass.Fill {
		pass.Fill[i] = uint8(random.IntN(256))
	}
	return pass
}

func randomAxis(random *rand.Rand, source, length int) primitive.Axis {
	a := primitive.Axis{Span: 1 + random.IntN(source), Length: length, Mirror: random.IntN(2) == 0}
	a.From = random.IntN(source - a.Span + 1)
	a.Scaled = []int{a.Span, length, length + random.IntN(20), 1 + random.IntN(60)}[random.IntN(4)]
	if spare := a.Scaled - length; spare >= 0 && random.IntN(4) > 0 {
		a.Offset = random.IntN(spare + 1)
	} else {
		a.Offset = random.IntN(a.Scaled+length) - length
	}
	return a
}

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
		a, err := b.Assemble(1)
		check(t, err)
		var own pixel.Buffer
		var scratch kernel.Scratch
		source, row := fill(rand.New(rand.NewPCG(1, 0)), own.Image(2, 2, 3)), make([]byte, 3*4)
		scratch.Render(row, source, shrink(2, 1), b.spec.Stores[0])
		a.Render(&scratch, 0, 0, source, shrink(2, 1))

		const rows = cuda.MaxGridHeight + 2
		labels := make([]byte, rows*8)
		d, err := a.Finish(make([]int, rows), classifierOutputs(rows, 1, labels))
		check(t, err)
		check(t, verify(t, d, [][]byte{slices.Repeat(row, rows), labels}))
		d.Release(0)
		check(t, b.Close())
	})
}

func TestPTXAssembles(t *testing.T) {
	skipOnHardware(t)
	ptxas := testenv.Tool(t, "cuda", "bin", "ptxas")
	for _, architecture := range []string{"sm_70", "sm_90"} {
		command := exec.CommandContext(t.Context(), ptxas, "--gpu-name", architecture, "--warning-as-error", "--warn-on-local-memory-usage",
			"--output-file", filepath.Join(t.TempDir(), "render.cubin"), filepath.Join("kernels", "render.ptx"))
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", architecture, err, output)
		}
	}
	if !strings.Contains(renderPTX, "\n.version 8.0\n.target sm_70\n") {
		t.Error("the PTX asks for more than the oldest driver and GPU that Open accepts")
	}
}
