package engine

import (
	"cmp"
	"encoding/json"
	"maps"

	"github.com/stoker-ml/stoker/internal/fault"
)

// maxChanges keeps a state, which holds them, under 1 kB.
const maxChanges = 512

// Set changes parameters of the pipeline from the next epoch on, such as the image size. They may affect the graph
// and the settings, but not the source or the seed. States keep the change. On an error nothing changes.
func (l *Loader) Set(params ...Param) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	changes := maps.Collect(maps.All(l.changes))
	for _, param := range params {
		changes[param.name] = param.text
	}
	if l.running || l.closed {
		return fault.Errorf(InvalidPipeline, "Set must be called on an open loader, outside the loop over an epoch")
	}
	next, err := l.withChanges(changes)
	if err != nil {
		return err
	}
	return l.adopt(next, changes)
}

// withChanges plans the loader's pipeline again, with other values for some of its parameters.
func (l *Loader) withChanges(changes map[string]string) (*setup, error) {
	if maps.Equal(changes, l.changes) {
		return l.setup, nil
	}
	if encoded, _ := json.Marshal(changes); len(encoded) > maxChanges { // text always encodes
		return nil, fault.Errorf(InvalidPipeline, "the changed parameters take %d bytes, and a state has room for %d", len(encoded), maxChanges)
	}
	origin := l.setup.pipeline.origin
	origin.Params = maps.Clone(origin.Params)
	maps.Copy(origin.Params, changes)
	changed, err := parse(l.setup.pipeline.text, origin)
	if err != nil {
		return nil, err
	}
	next, err := changed.configure(l.setup.options)
	if err != nil {
		return nil, err
	}
	if !next.plan.ReadsLike(l.setup.plan) {
		return nil, fault.Errorf(InvalidPipeline, "a loader cannot change its source, seed, sharding or device; open another")
	}
	next.pipeline, next.streamed, next.process = l.setup.pipeline, l.setup.streamed, l.setup.process
	next.watched, next.trace = l.setup.watched, l.setup.trace
	next.device = l.config.Backend.Device()
	return next, nil
}

// adopt replaces the workers and the back end by those of another plan for the same data.
func (l *Loader) adopt(next *setup, changes map[string]string) error {
	if next == l.setup {
		return nil
	}
	l.stopStream()
	fresh, err := next.load(l.config.Dataset, l.config.Sampler)
	if err != nil {
		return typed(err)
	}
	err = cmp.Or(l.executor.Close(), l.closeResources())
	l.setup, l.config, l.executor, l.changes = next, fresh.config, fresh.executor, changes
	return typed(err)
}

// SetEpoch makes the next call of Epoch yield the given epoch. A position that was restored in that epoch is kept.
func (l *Loader) SetEpoch(epoch int) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.running || epoch < 0 {
		return fault.Errorf(InvalidPipeline, "an epoch counts from 0, and can be set only outside the loop over one")
	}
	if next := l.upcoming(); next.Epoch != epoch {
		l.stopStream()
		l.position, l.begun = Position{Epoch: epoch, Step: next.Step}, false
	}
	return nil
}
