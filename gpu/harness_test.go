//go:build linux && !nogpu

package gpu

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ebitengine/purego"
	"go.uber.org/goleak"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/internal/kernel"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/simcuda"
	"github.com/stoker-ml/stoker/internal/tensor"
)

const modeVariable = "STOKER_TEST_GPU"

func onHardware() bool { return os.Getenv(modeVariable) == "real" }

// skipOnHardware also keeps a test whose cases would all be skipped from being reported as passed.
func skipOnHardware(t *testing.T) {
	t.Helper()
	if onHardware() {
		t.Skip("this test needs the simulated driver or the CUDA tools")
	}
}

// simulated runs body in a child process, because the loader reads LD_LIBRARY_PATH only at start-up.
func simulated(t *testing.T, body func(), settings ...string) {
	t.Helper()
	skipOnHardware(t)
	if os.Getenv(modeVariable) == "simulated" {
		body()
		goleak.VerifyNone(t)
		requireContextReleased(t)
		return
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", pattern, "-test.v", "-test.timeout", "2m")
	child.Env = slices.Concat(os.Environ(), simcuda.Env(t), settings, []string{modeVariable + "=simulated", "GORACE=atexit_sleep_ms=0"})
	if output, err := child.CombinedOutput(); err != nil || !bytes.Contains(output, []byte("--- PASS: "+t.Name()+" ")) {
		t.Fatalf("on the simulated driver: %v\n%s", err, output)
	}
}

// onAnyDriver runs body on a real GPU if one was asked for, and otherwise on the simulated one.
func onAnyDriver(t *testing.T, body func()) {
	t.Helper()
	if onHardware() {
		body()
	} else {
		simulated(t, body)
	}
}

// requireContextReleased makes sure that the simulator has looked for leaks, which it does at the last release.
func requireContextReleased(t *testing.T) {
	count, _ := Count()
	for device := range int32(count) {
		var flags, active int32
		state := bind[func(int32, *int32, *int32) int32](t, "cuDevicePrimaryCtxGetState")
		if status := state(device, &flags, &active); status != 0 || active != 0 {
			t.Errorf("the context of device %d is still held (status %d)", device, status)
		}
	}
}

// bind returns a function of the driver that only a trainer would call.
func bind[F any](t testing.TB, name string) (function F) {
	library, err := purego.Dlopen("libcuda.so.1", purego.RTLD_NOW)
	check(t, err)
	purego.RegisterLibFunc(&function, library, name)
	return function
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// holdContext retains the primary context, as a trainer does.
func holdContext(t testing.TB) cuda.Context {
	check(t, cuda.Init())
	device, err := cuda.GetDevice(0)
	check(t, err)
	context, err := device.Retain()
	check(t, err)
	return context
}

var (
	imagenetMean = []float32{0.485, 0.456, 0.406}
	imagenetStd  = []float32{0.229, 0.224, 0.225}
)

// classifier is the spec of a pipeline with an image and a label.
func classifier(batchSize int) plan.BackendSpec {
	store := primitive.Normalize(tensor.Float32, primitive.CHW, imagenetMean, imagenetStd)
	return plan.BackendSpec{Stores: []*primitive.Store{store, nil}, BatchSize: batchSize, Prefetch: 4}
}

func open(t testing.TB, spec plan.BackendSpec) *backend {
	t.Helper()
	b, err := Open(0, spec)
	check(t, err)
	return b.(*backend)
}

func fill(random *rand.Rand, m pixel.Image) pixel.Image {
	for channel := range m.Channels {
		for y := range m.Height {
			row := m.Row(channel, y)
			for x := range row {
				row[x] = uint8(min(max(random.IntN(320)-32, 0), 255)) // extremes are common, so that filters overshoot
			}
		}
	}
	return m
}

func shrink(window, side int) []primitive.Pass {
	axis := primitive.Axis{Span: window, Scaled: side, Length: side}
	return []primitive.Pass{{Resample: primitive.Resample{X: axis, Y: axis, Filter: primitive.Bilinear}}}
}

func ascending(n int) []int {
	rows := make([]int, n)
	for i := range rows {
		rows[i] = i
	}
	return rows
}

func classifierOutputs(rows, side int, labels []byte) []tensor.Tensor {
	return []tensor.Tensor{
		{DType: tensor.Float32, Shape: tensor.Shape{rows, 3, side, side}},
		{DType: tensor.Int64, Shape: tensor.Shape{rows}, Data: labels},
	}
}

// submit finishes a batch of a classifier, and returns the bytes that the CPU makes of it.
func submit(b *backend, seed uint64, window, side int) (d plan.Delivery, want [][]byte, err error) {
	slots := b.spec.BatchSize
	a, err := b.Assemble(slots)
	if err != nil {
		return nil, nil, err
	}
	var (
		own     pixel.Buffer
		scratch kernel.Scratch
		random  = rand.New(rand.NewPCG(seed, 0))
		rowSize = 3 * side * side * 4
		images  = make([]byte, slots*rowSize)
		labels  = make([]int64, slots)
	)
	for slot := range slots {
		source := fill(random, a.Canvas(&own, window, window, 3))
		scratch.Render(images[slot*rowSize:][:rowSize], source, shrink(window, side), b.spec.Stores[0])
		a.Render(&scratch, slot, 0, source, shrink(window, side))
		labels[slot] = random.Int64()
	}
	d, err = a.Finish(ascending(slots), classifierOutputs(slots, side, tensor.Bytes(labels)), nil)
	return d, [][]byte{images, tensor.Bytes(labels)}, err
}

// verify compares a delivery with the bytes that it should hold, and returns the back end's error if there is one.
func verify(t testing.TB, d plan.Delivery, want [][]byte) error {
	t.Helper()
	outputs, err := d.Wait()
	if err != nil {
		return err
	}
	for i, output := range outputs {
		if output.Data != nil || output.DevicePointer == 0 || output.DevicePointer%256 != 0 {
			t.Fatalf("output %d is at %#x, with %d bytes on the host", i, output.DevicePointer, len(output.Data))
		}
		got, err := d.Host(i)
		if err != nil {
			return err
		}
		if !bytes.Equal(got, want[i]) {
			t.Fatalf("output %d (%s %s) differs from the CPU's", i, output.DType, output.Shape)
		}
	}
	return nil
}

// deliver takes one batch all the way.
func deliver(t testing.TB, b *backend, seed uint64, window, side int) error {
	t.Helper()
	d, want, err := submit(b, seed, window, side)
	if err != nil {
		return err
	}
	defer d.Release(0)
	return verify(t, d, want)
}
