//go:build linux && !nogpu

package gpu

import (
	"bytes"
	"runtime"
	"testing"

	"go.uber.org/goleak"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/internal/kernel"
	"github.com/stoker-ml/stoker/internal/pixel"
	"github.com/stoker-ml/stoker/internal/plan"
)

// trainer reads batches on a stream of its own, some time after it has released them.
type trainer struct {
	t       *testing.T
	context cuda.Context
	stream  cuda.Stream
	reads   []download
}

type download struct {
	got  cuda.Pinned
	want []byte
}

func newTrainer(t *testing.T, ownStream bool) *trainer {
	r := &trainer{t: t, context: holdContext(t)}
	if ownStream {
		check(t, r.context.Do(func() (err error) {
			r.stream, err = cuda.NewStream()
			return err
		}))
	}
	return r
}

// consume queues a read of the images, releases the batch, and returns where it was.
func (r *trainer) consume(d plan.Delivery, want [][]byte) (address uint64) {
	outputs, err := d.Wait()
	check(r.t, err)
	queueCopy := bind[func([]byte, uint64, int, cuda.Stream) int32](r.t, "cuMemcpyDtoHAsync_v2")
	check(r.t, r.context.Do(func() error {
		got, err := cuda.AllocatePinned(len(want[0]))
		check(r.t, err)
		r.reads = append(r.reads, download{got, want[0]})
		if status := queueCopy(got, outputs[0].DevicePointer, len(got), r.stream); status != 0 {
			r.t.Errorf("cuMemcpyDtoHAsync: error %d", status)
		}
		return nil
	}))
	d.Release(uintptr(r.stream))
	return outputs[0].DevicePointer
}

// finish waits for the reads and checks what they saw.
func (r *trainer) finish() {
	check(r.t, r.context.Do(func() error {
		event, err := cuda.NewEvent()
		check(r.t, err)
		check(r.t, r.stream.Record(event))
		check(r.t, event.Wait())
		for i, read := range r.reads {
			if !bytes.Equal(read.got, read.want) {
				r.t.Errorf("batch %d changed before the trainer's stream had read it", i)
			}
			check(r.t, read.got.Free())
		}
		check(r.t, event.Destroy())
		return r.stream.Destroy()
	}))
	check(r.t, r.context.Release())
}

func TestMemoryIsReusedOnlyAfterTheTrainersStream(t *testing.T) {
	onAnyDriver(t, func() {
		for _, ownStream := range []bool{false, true} {
			b, trainer := open(t, classifier(3)), newTrainer(t, ownStream)
			addresses := map[uint64]bool{}
			for seed := range uint64(20) {
				d, want, err := submit(b, seed, 20, 16+int(seed/10)) // larger batches make blocks grow
				check(t, err)
				addresses[trainer.consume(d, want)] = true
				if !onHardware() && bytes.Equal(trainer.reads[seed].got, want[0]) {
					t.Error("Release waited for the trainer's stream")
				}
			}
			if most := 2 * (trainerLag + 1); len(addresses) > most {
				t.Errorf("a slow trainer made %d blocks, want at most %d", len(addresses), most)
			}
			check(t, b.Close())
			trainer.finish()
		}
	})
}

func TestStagingIsReusedOnlyAfterItsCopy(t *testing.T) {
	simulated(t, func() {
		b := open(t, classifier(2))
		check(t, deliver(t, b, 0, 200, 100))
		wants := map[plan.Delivery][][]byte{}
		for seed := range uint64(8) {
			d, want, err := submit(b, seed, 200, 100)
			check(t, err)
			wants[d] = want
		}
		for d, want := range wants {
			check(t, verify(t, d, want))
			d.Release(0)
		}
		check(t, b.Close())
	}, "SIMCUDA_DELAY=20")
}

func TestDeliveriesOutliveTheBackend(t *testing.T) {
	onAnyDriver(t, func() {
		b := open(t, classifier(3))
		first, wantFirst, err := submit(b, 1, 20, 16)
		check(t, err)
		second, wantSecond, err := submit(b, 2, 20, 16)
		check(t, err)
		check(t, b.Close())
		check(t, b.Close())

		check(t, verify(t, first, wantFirst))
		first.Release(0)
		trainer := newTrainer(t, true)
		trainer.consume(second, wantSecond)
		goleak.VerifyNone(t) // by now the memory is freed, which must not have happened before the read
		trainer.finish()
	})
}

func TestWhatIsReleasedDuringADrainIsFreedBeforeGoingOn(t *testing.T) {
	simulated(t, func() {
		b := open(t, classifier(2))
		for _, goOn := range []func() error{b.Resume, b.Drain} {
			d, _, err := submit(b, 1, 12, 8)
			check(t, err)
			check(t, b.Drain())
			d.Release(0)
			check(t, goOn())
			if held := b.Stats().MemoryHeld; held != 0 {
				t.Errorf("%d bytes are still held", held)
			}
		}
		check(t, b.Close())
	}, "SIMCUDA_DELAY=20")
}

func TestTheTrainerMayCaptureAGraphMeanwhile(t *testing.T) {
	onAnyDriver(t, func() {
		b, trainer := open(t, classifier(3)), newTrainer(t, true)
		check(t, deliver(t, b, 1, 20, 16))
		begin := bind[func(cuda.Stream, int32) int32](t, "cuStreamBeginCapture_v2")
		end := bind[func(cuda.Stream, *uintptr) int32](t, "cuStreamEndCapture")
		check(t, trainer.context.Do(func() error {
			const globalMode = 0
			began := begin(trainer.stream, globalMode)
			d, want, err := submit(b, 2, 40, 32) // larger, so that every kind of memory is freed and allocated
			check(t, err)
			_, err = d.Wait()
			if ended := end(trainer.stream, new(uintptr)); began != 0 || ended != 0 || err != nil {
				t.Fatalf("the capture began with status %d and ended with %d; the batch gave %v", began, ended, err)
			}
			defer d.Release(0)
			return verify(t, d, want)
		}))
		check(t, b.Close())
		trainer.finish()
	})
}

func TestBatchesMayBeDroppedUnseen(t *testing.T) {
	onAnyDriver(t, func() {
		b := open(t, classifier(3))
		for seed := range uint64(30) {
			a, err := b.Assemble(3)
			check(t, err)
			a.Canvas(new(pixel.Buffer), 20, 20, 3)
			a.Discard()
			d, _, err := submit(b, seed, 20, 16)
			check(t, err)
			d.Release(0)
		}
		check(t, deliver(t, b, 30, 20, 16))
		check(t, b.Close())
	})
}

func TestTheCallersContextIsLeftAlone(t *testing.T) {
	simulated(t, func() {
		current := func() (context uintptr) {
			bind[func(*uintptr) int32](t, "cuCtxGetCurrent")(&context)
			return context
		}
		useOtherDevice := func() error {
			before := current()
			b, err := Open(1, classifier(2))
			check(t, err)
			check(t, deliver(t, b.(*backend), 1, 20, 16))
			check(t, b.Close())
			if after := current(); after != before || b.Device() != "cuda:1" {
				t.Errorf("%s changed the current context from %#x to %#x", b.Device(), before, after)
			}
			return nil
		}
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		context := holdContext(t)
		check(t, useOtherDevice())
		check(t, context.Do(useOtherDevice))
		check(t, context.Release())
	}, "SIMCUDA_DEVICES=2")
}

func TestCanvasIsPinnedOnceTheStagingHasGrown(t *testing.T) {
	simulated(t, func() {
		b := open(t, classifier(4))
		pinned := func(side int) bool {
			a, err := b.Assemble(4)
			check(t, err)
			defer a.Discard()
			_, found := a.(*assembly).staging.locate(a.Canvas(new(pixel.Buffer), side, side, 3).Pix)
			return found
		}
		if pinned(64) {
			t.Error("memory was pinned before any batch had asked for it")
		}
		check(t, deliver(t, b, 1, 64, 32))
		if !pinned(64) {
			t.Error("a window that the last batch had room for is not decoded in place")
		}
		if pinned(91) {
			t.Error("a window of over 8 times the output's pixels is pinned")
		}
		check(t, b.Close())
	})
}

func TestLargeWindowsStayWithinThePinnedBudget(t *testing.T) {
	simulated(t, func() {
		// Staged whole, these windows would take 22 MB a batch, and then 32 MB.
		b := open(t, classifier(224))
		check(t, deliver(t, b, 1, 176, 64))
		check(t, deliver(t, b, 2, 176, 64))
		check(t, deliver(t, b, 3, 220, 64))
		check(t, b.Close())
	}, "SIMCUDA_PINNED=18000000")
}

func TestSamplesAllocateNothing(t *testing.T) {
	simulated(t, func() {
		b := open(t, classifier(64))
		check(t, deliver(t, b, 1, 20, 16))
		a, err := b.Assemble(64)
		check(t, err)
		var own pixel.Buffer
		var scratch kernel.Scratch
		passes := shrink(20, 16)
		if n := testing.AllocsPerRun(60, func() { a.Render(&scratch, 0, 0, a.Canvas(&own, 20, 20, 3), passes) }); n > 0 {
			t.Errorf("a sample makes %v allocations", n)
		}
		a.Discard()
		check(t, b.Close())
	})
}
