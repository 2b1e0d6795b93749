//go:build linux && !nogpu

package gpu

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/gpu/internal/monitor"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/meter"
	"github.com/stoker-ml/stoker/internal/plan"
)

const (
	// oldestGeneration is the compute capability that the kernels are compiled for.
	oldestGeneration = 7

	// A stream worker's scratch memory is at most scratchLimit, and one part in scratchShare of the device's,
	// or in limitShare of device_memory_limit.
	scratchLimit = 128 << 20
	scratchShare = 64
	limitShare   = 16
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
	b.monitor, b.unmonitored = monitor.Find(b.identity.UUID) // everything works without it
	b.cpus = b.chooseCPUs(ordinal, count)
	if b.fail(b.context.DoAside(b.module.load)); b.failed() != nil {
		return nil, cmp.Or(b.failed(), b.Close())
	}
	if err := b.SetStreams(streamWorkers); err != nil {
		return nil, cmp.Or(err, b.Close())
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

	identity    meter.GPU
	monitor     monitor.Device
	unmonitored error // why monitor is nil
	reading     atomic.Pointer[reading]
	cpus        unix.CPUSet // that workers are pinned to, if any

	queue    chan *assembly
	inFlight sync.WaitGroup
	outputs  outputPool

	// staffing guards the starting and stopping of workers. Unless drained, as many run as streams says.
	staffing            sync.Mutex
	workers             [maxStreamWorkers]post
	running             int
	drained             bool
	streams, recoveries atomic.Int64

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
	b.identity = meter.GPU{Device: b.name, MemoryTotal: int64(memory), MemoryLimit: cmp.Or(b.spec.DeviceMemory, int64(memory/memoryShare))}
	if b.identity.Name, err = device.Name(); err != nil {
		return err
	}
	if b.identity.UUID, err = device.UUID(); err != nil {
		return err
	}
	b.maxScratch = min(scratchLimit, memory/scratchShare, cmp.Or(int(b.spec.DeviceMemory), memory)/limitShare)
	b.context, err = device.Retain()
	b.outputs.init(b.context, int(b.identity.MemoryLimit), b.spec)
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
		b.staffing.Lock()
		defer b.staffing.Unlock()
		known := b.failed()
		b.drain()
		b.fail(b.context.DoAside(b.module.Unload))
		b.fail(b.outputs.letGo())
		if known == nil {
			err = b.failed()
		}
	})
	return err
}

// fail ends the back end's work, unless err is nil. Its first failure is the one that every later batch reports,
// except that a want of memory, which a drain forgets, gives way to any other.
func (b *backend) fail(err error) {
	if err == nil {
		return
	}
	blamed := b.blame(err)
	for {
		known := b.failure.Load()
		replaces := known == nil || errors.Is(*known, plan.ErrNoRoom) && !errors.Is(blamed, plan.ErrNoRoom)
		if !replaces || b.failure.CompareAndSwap(known, &blamed) {
			return
		}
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
