//go:build linux && !nogpu

package gpu

import (
	"cmp"
	"sync/atomic"
	"unsafe"

	"github.com/stoker-ml/stoker/gpu/internal/cuda"
	"github.com/stoker-ml/stoker/internal/meter"
)

// worker takes batches through the device one at a time, on an OS thread and a stream of its own.
type worker struct {
	backend *backend
	stream  cuda.Stream
	// input is the device's copy of the staging.
	input cuda.Memory
	// scratch holds images between steps.
	scratch          cuda.Memory
	copied, finished cuda.Event
}

// post is the place of a stream worker. It outlasts the worker, which a drain ends.
type post struct {
	current    atomic.Pointer[meter.StreamState]
	quit, left chan struct{}
}

func (p *post) enter(state meter.StreamState) { p.current.Store(&state) }

func (p *post) state() meter.StreamState { return *cmp.Or(p.current.Load(), new(meter.Recovering)) }

// start returns once the worker is ready, or has failed.
func (p *post) start(b *backend) error {
	p.enter(meter.Recovering)
	p.quit, p.left = make(chan struct{}), make(chan struct{})
	ready := make(chan error, 2)
	go func() {
		defer close(p.left)
		b.Settle()
		w := worker{backend: b}
		err := b.context.DoAside(func() error { return cmp.Or(w.run(p.quit, ready), w.close()) })
		b.fail(err)
		ready <- err
	}()
	err := <-ready
	if err != nil {
		p.enter(meter.Failed)
		return err
	}
	p.enter(meter.Ready)
	return nil
}

// stop lets the worker finish its batch.
func (p *post) stop() {
	p.enter(meter.Draining)
	close(p.quit)
	<-p.left
}

func (w *worker) run(quit <-chan struct{}, ready chan<- error) error {
	if err := w.open(); err != nil {
		return asNoRoom(err)
	}
	ready <- nil
	for {
		select {
		case a := <-w.backend.queue:
			w.serve(a)
			w.backend.inFlight.Done()
		case <-quit:
			return nil
		}
	}
}

func (w *worker) open() (err error) {
	if w.stream, err = cuda.NewStream(); err != nil {
		return err
	}
	if w.copied, err = cuda.NewEvent(); err != nil {
		return err
	}
	w.finished, err = cuda.NewEvent()
	return err
}

func (w *worker) close() error {
	pool := &w.backend.outputs
	pool.countScratch(-w.scratch.Size)
	return cmp.Or(pool.shed(&w.input), pool.shed(&w.scratch), w.copied.Destroy(), w.finished.Destroy(), w.stream.Destroy())
}

func (w *worker) serve(a *assembly) {
	d := a.delivery
	err := w.enqueue(a)
	if err == nil {
		err = w.copied.Wait()
	}
	if err != nil {
		err = w.abandon(err)
	}
	a.Discard()
	if err == nil {
		if err = w.finished.Wait(); err != nil {
			err = w.abandon(err)
		}
	}
	d.complete(err)
}

// abandon fails the back end, and waits for what is already queued, so that its memory may be freed.
func (w *worker) abandon(err error) error {
	w.backend.fail(err)
	w.backend.fail(cmp.Or(w.stream.Record(w.finished), w.finished.Wait()))
	return w.backend.failed()
}

// enqueue gives the stream all of a batch's work. The copy comes first, so that it never waits for the trainer.
func (w *worker) enqueue(a *assembly) (err error) {
	b, d := w.backend, a.delivery
	if err := w.fitScratch(a.recipes); err != nil {
		return err
	}
	if err := w.upload(&a.staging); err != nil {
		return err
	}
	if d.block, err = b.outputs.acquire(d.size); err != nil {
		return err
	}
	// This also keeps the stream off a block whose Release failed, and which the trainer may still be using.
	if err := b.failed(); err != nil {
		return err
	}
	if err := w.stream.After(d.block.released); err != nil {
		return err
	}
	d.place()
	for output := range a.recipes {
		if err := w.produce(&a.recipes[output], d.memory(output)); err != nil {
			return err
		}
	}
	return w.stream.Record(w.finished)
}

func (w *worker) upload(s *staging) error {
	if err := s.gather(); err != nil {
		return err
	}
	if s.size() > w.input.Size {
		if err := w.backend.outputs.grow(&w.input, len(s.pinned)); err != nil {
			return err
		}
	}
	if err := w.stream.Upload(w.input, s.pinned[:s.size()]); err != nil {
		return err
	}
	return w.stream.Record(w.copied)
}

// fitScratch makes room for the output that needs most, since outputs take turns.
func (w *worker) fitScratch(recipes []recipe) error {
	size := 0
	for i := range recipes {
		size = max(size, recipes[i].scratch)
	}
	if size <= w.scratch.Size {
		return nil
	}
	return w.backend.outputs.growScratch(&w.scratch, max(size, min(withHeadroom(size), w.backend.maxScratch)))
}

// produce queues the making of an output from the device's copy of the staging.
func (w *worker) produce(r *recipe, to cuda.Memory) (err error) {
	run := func(kernel kernelID, grid cuda.Grid, job unsafe.Pointer) {
		if err == nil {
			err = w.backend.module.kernels[kernel].Launch(w.stream, grid, job)
		}
	}
	switch {
	case r.finish.X > 0:
		r.spectrum.staging, r.spectrum.scratch, r.spectrum.output = w.input.Pointer, w.scratch.Pointer, to.Pointer
		run(analyzeKernel, r.analyze, unsafe.Pointer(&r.spectrum))
		run(finishKernel, r.finish, unsafe.Pointer(&r.spectrum))
	case len(r.launches) > 0:
		r.job.staging, r.job.scratch, r.job.output = w.input.Pointer, w.scratch.Pointer, to.Pointer
		for _, l := range r.launches {
			r.job.steps = l.steps
			run(l.kernel, l.grid, unsafe.Pointer(&r.job))
		}
	default:
		err = w.stream.Copy(to, w.input.Slice(r.offset, to.Size))
	}
	for i := range r.mixes {
		job := &r.mixes[i]
		job.staging, job.output = w.input.Pointer, to.Pointer
		run(mixKernel, gridOf(int(job.rowLength), 1), unsafe.Pointer(job))
	}
	return err
}
