//go:build linux && !nogpu

package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/plan"
)

const (
	// oldestGeneration is the compute capability that the kernels are compiled for.
	oldestGeneration = 7

	// streamWorkers lets one batch be copied while a second is rendered and a third waits for the trainer.
	streamWorkers = 3

	// A stream worker's scratch memory is at most scratchLimit, and one part in scratchShare of the device's.
	scratchLimit = 128 << 20
	scratchShare = 64
)

// Count returns the number of visible devices, or why there are none.
func Count() (int, error) {
	if err := cuda.Init(); err != nil {
		return 0, err
	}
	return cuda.DeviceCount()
}

// Open loads the driver and prepares a device. Without a usable GPU, the error says why in one line.
func Open(ordinal int, spec plan.BackendSpec) (plan.Backend, error) {
	count, err := Count()
	if err != nil {
		return nil, err
	}
	b := &backend{
		name:       fmt.Sprintf("cuda:%d", ordinal),
		spec:       spec,
		queue:      make(chan *assembly, spec.Prefetch),
		hostCopies: make([]shelf[[]byte], len(spec.Stores)),
		imageAreas: make([]atomic.Int64, len(spec.Stores)),
	}
	if ordinal < 0 || ordinal >= count {
		return nil, fmt.Errorf("there is no %s: the number of visible CUDA devices is %d", b.name, count)
	}
	if err := b.attach(ordinal); err != nil {
		return nil, b.blame(err)
	}
	if err := b.start(); err != nil {
		return nil, cmp.Or(b.blame(err), b.Close())
	}
	return b, nil
}

// backend is one loader's use of one device.
type backend struct {
	name    string
	spec    plan.BackendSpec
	context cuda.Context
	module  module
	// maxScratch bounds the scratch memory of each stream worker.
	maxScratch int

	queue   chan *assembly
	workers sync.WaitGroup
	outputs outputPool

	assemblies shelf[assembly]
	hostCopies []shelf[[]byte] // for each output
	imageAreas []atomic.Int64  // for each output, the most pixels that an image has had

	failure atomic.Pointer[error]
	closing sync.Once
}

// attach checks the device and takes a hold on its context.
func (b *backend) attach(ordinal int) error {
	device, err := cuda.GetDevice(ordinal)
	if err != nil {
		return err
	}
	generation, err := device.Generation()
	if err != nil {
		return err
	}
	if generation < oldestGeneration {
		return fmt.Errorf("the GPU is too old: its compute capability is %d.x, and Stoker needs %d.0 or later", generation, oldestGeneration)
	}
	memory, err := device.Memory()
	if err != nil {
		return err
	}
	b.maxScratch = min(scratchLimit, memory/scratchShare)
	b.context, err = device.Retain()
	b.outputs.init(b.context, memory, b.spec.Prefetch)
	return err
}

// start loads the kernels and starts the stream workers.
func (b *backend) start() error {
	err := b.context.Do(b.module.load)
	for i := 0; i < streamWorkers && err == nil; i++ {
		err = b.startWorker()
	}
	return err
}

func (b *backend) Device() string { return b.name }

func (b *backend) Assemble(slots int) (plan.Assembly, error) {
	if err := b.failed(); err != nil {
		return nil, err
	}
	a := b.assemblies.take()
	a.reset(b, slots)
	return a, nil
}

// Close frees everything even after a failure. It returns only an error that is new.
func (b *backend) Close() (err error) {
	b.closing.Do(func() {
		known := b.failed()
		close(b.queue)
		b.workers.Wait()
		b.fail(b.context.Do(func() error {
			err := b.module.Unload()
			for _, a := range b.assemblies.clear() {
				err = cmp.Or(err, a.staging.pinned.Free())
			}
			return err
		}))
		b.fail(b.outputs.close())
		if known == nil {
			err = b.failed()
		}
	})
	return err
}

// fail ends the back end's work, unless err is nil. Its first failure is the one that every later batch reports.
func (b *backend) fail(err error) {
	if err != nil {
		blamed := b.blame(err)
		b.failure.CompareAndSwap(nil, &blamed)
	}
}

func (b *backend) failed() error {
	if err := b.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// blame names the device in an error, and gives one from the driver its reason.
func (b *backend) blame(err error) error {
	err = fmt.Errorf("%s: %w", b.name, err)
	failure, fromDriver := errors.AsType[*cuda.Error](err)
	if !fromDriver {
		return err
	}
	reason := fault.DeviceLost
	switch failure.Status {
	case cuda.OutOfMemory:
		reason = fault.OutOfMemory
	case cuda.InvalidValue, cuda.InvalidContext, cuda.InvalidHandle:
		reason = fault.Internal
	}
	return &fault.Error{Reason: reason, Err: err}
}
