// Package gomlx feeds a GoMLX trainer from a Stoker loader.
package gomlx

import (
	"context"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	"github.com/gomlx/gomlx/pkg/ml/train"

	"github.com/stoker-ml/stoker/engine"
)

// Dataset is a train.Dataset that yields one epoch of a loader between Resets. It is safe for concurrent calls.
type Dataset struct {
	name           string
	epoch          iter.Seq2[*engine.Batch, error]
	inputs, labels []string

	mutex sync.Mutex
	// next and stop are set from an epoch's first Yield until Reset.
	next func() (*engine.Batch, error, bool)
	stop func()
	// ended is io.EOF or the error that cut the epoch short.
	ended error
}

var _ train.Dataset = (*Dataset)(nil)

// NewDataset yields the named outputs of the loader as a model's inputs and labels, until ctx ends.
// A label with one number for each row has the shape [rows, 1], as GoMLX's losses need.
//
// Rows that are not valid are left out, unless "valid" is among the names. GoMLX's losses take that as a mask.
func NewDataset(ctx context.Context, name string, loader *engine.Loader, inputs, labels []string) *Dataset {
	return &Dataset{name: name, epoch: loader.Epoch(ctx), inputs: slices.Clone(inputs), labels: slices.Clone(labels)}
}

// Name is what GoMLX calls the dataset in its reports.
func (d *Dataset) Name() string { return d.name }

// Reset ends the epoch under way, if there is one, so that Yield begins the next.
// Call it also when leaving an epoch early, and before the loader's Set, SetEpoch or Restore.
func (d *Dataset) Reset() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.stop != nil {
		d.stop()
	}
	d.next, d.stop, d.ended = nil, nil, nil
}

// Yield copies the next batch into tensors that the caller owns. At the end of the epoch it returns io.EOF.
// That, or any other error, is repeated until Reset.
func (d *Dataset) Yield() (spec any, inputs, labels []*tensors.Tensor, err error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.next == nil {
		d.next, d.stop = pull(d.epoch)
	}
	for d.ended == nil {
		var all []*tensors.Tensor
		if all, d.ended = d.receive(); len(all) > 0 {
			return nil, all[:len(d.inputs):len(d.inputs)], all[len(d.inputs):], nil
		}
	}
	d.stop()
	return nil, nil, nil, d.ended
}

// pull is like iter.Pull2, which is fatal when its callers differ in whether they have locked their thread.
// Next must not be called once it has reported the end.
func pull(epoch iter.Seq2[*engine.Batch, error]) (next func() (*engine.Batch, error, bool), stop func()) {
	var batch *engine.Batch
	var err error
	wanted, arrived := make(chan bool), make(chan bool)
	go func() {
		defer close(arrived)
		if !<-wanted {
			return
		}
		for batch, err = range epoch {
			if arrived <- true; !<-wanted {
				return
			}
		}
	}()
	next = func() (*engine.Batch, error, bool) {
		wanted <- true
		more := <-arrived
		return batch, err, more
	}
	return next, sync.OnceFunc(func() {
		close(wanted)
		<-arrived
	})
}

// receive returns the next batch's inputs and then its labels, or nothing if none of its rows is kept.
func (d *Dataset) receive() ([]*tensors.Tensor, error) {
	batch, err, more := d.next()
	if !more {
		return nil, io.EOF
	} else if err != nil {
		return nil, err
	}
	defer batch.Release()
	names := slices.Concat(d.inputs, d.labels)
	rows := keptRows(batch, slices.Contains(names, "valid"))
	if len(rows) == 0 {
		return nil, nil
	}
	all := make([]*tensors.Tensor, len(names))
	for i, name := range names {
		if all[i], err = copyRows(batch, name, rows, i >= len(d.inputs)); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func keptRows(batch *engine.Batch, masked bool) (rows []int) {
	for row, valid := range engine.Elements[bool](batch.Tensor("valid")) {
		if valid || masked {
			rows = append(rows, row)
		}
	}
	return rows
}

func copyRows(batch *engine.Batch, name string, rows []int, isLabel bool) (*tensors.Tensor, error) {
	if known := append(batch.Outputs(), "index", "valid"); !slices.Contains(known, name) {
		return nil, &engine.Error{Reason: engine.InvalidPipeline, Err: fmt.Errorf("the pipeline has no tensor %q, only %q", name, known)}
	}
	source, err := batch.Host(name)
	if err != nil {
		return nil, err
	}
	dimensions := append([]int{len(rows)}, source.Shape[1:]...)
	if isLabel && len(dimensions) == 1 && name != "valid" {
		dimensions = append(dimensions, 1)
	}
	copied, size := tensors.FromShape(shapes.Make(dtypes.MapOfNames[string(source.DType)], dimensions...)), len(source.Data)/batch.Len()
	if size == 0 {
		return copied, nil
	}
	return copied, copied.MutableBytes(func(data []byte) {
		for i, row := range rows {
			copy(data[i*size:], source.Data[row*size:][:size])
		}
	})
}
