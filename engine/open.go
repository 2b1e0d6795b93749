package engine

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/stoker-ml/stoker/executor"
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/seekindex"
)

// Open lists the data, picks the device and starts the workers. Ctx bounds only the opening.
func (p *Pipeline) Open(ctx context.Context, options ...Option) (*Loader, error) {
	s, err := p.configure(options)
	if err != nil {
		return nil, err
	}
	loader, err := s.open(ctx)
	return loader, typed(err)
}

func (s *setup) open(ctx context.Context) (*Loader, error) {
	dataset, err := s.openSource(ctx)
	if err != nil {
		return nil, err
	}
	var loader *Loader
	sampler, err := order.NewSampler(ctx, dataset, s.plan.Sampling, s.plan.Settings.Seed)
	if err == nil && sampler.Groups() {
		var lengths []float32
		lengths, err = s.measure(ctx, dataset)
		sampler.GroupBy(lengths)
	}
	if err == nil {
		loader, err = s.load(dataset, sampler)
	}
	if err != nil {
		return nil, errors.Join(err, closeDataset(dataset))
	}
	loader.lifetime, loader.end = context.WithCancel(context.Background())
	loader.fingerprints = s.fingerprint(dataset, sampler)
	return loader, nil
}

func (s *setup) openSource(ctx context.Context) (dataset contract.Dataset, err error) {
	if s.openDataset != nil {
		dataset, err = s.openDataset(ctx)
	} else {
		dataset, err = s.plan.Source.Open(ctx, s.log)
	}
	if ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) { // a cause of the caller's own carries no reason
		return nil, fault.Interruption(ctx)
	}
	return dataset, err
}

func (s *setup) load(dataset contract.Dataset, sampler *order.Sampler) (_ *Loader, err error) {
	config := executor.Config{Plan: s.plan, Dataset: dataset, Sampler: sampler, MachineMemory: machineMemory(), Watched: s.watched, Trace: s.trace}
	if config.Schedule, err = s.schedule(config.Sampler.EpochSize()); err != nil {
		return nil, err
	}
	if config.Budget, err = s.budgetFor(dataset, config.Sampler.Memory()); err != nil {
		return nil, err
	}
	if config.Backend, err = s.openBackend(config.Budget); err != nil {
		return nil, err
	}
	config.Stored = s.openStoredIndexes(config.Dataset)
	loader := &Loader{setup: s, config: &config}
	if loader.executor, err = executor.New(config); err != nil {
		return nil, errors.Join(err, loader.closeResources())
	}
	return loader, nil
}

func closeDataset(dataset contract.Dataset) error {
	if closer, closes := dataset.(io.Closer); closes {
		return closer.Close()
	}
	return nil
}

func (s *setup) schedule(epochSize int) (order.Schedule, error) {
	settings := s.plan.Settings
	schedule := order.Schedule{EpochSize: epochSize, BatchSize: settings.BatchSize, WorldSize: 1, LastBatch: settings.LastBatch}
	if settings.Shard && s.process.WorldSize > 1 {
		schedule.Rank, schedule.WorldSize = s.process.Rank, s.process.WorldSize
		s.log.Info("reading one share of the data", "rank", schedule.Rank, "world_size", schedule.WorldSize, "from", s.process.Launcher)
	}
	return schedule, schedule.Check()
}

// openStoredIndexes returns what a scan stored, or nil. The run is only slower without it.
func (s *setup) openStoredIndexes(dataset contract.Dataset) *seekindex.Stored {
	path, err := seekindex.PathFor(dataset.Location())
	if err != nil || !s.plan.Settings.SeekIndex || !slices.ContainsFunc(s.plan.Values, (*plan.Value).Rendered) {
		return nil
	}
	stored, err := seekindex.Open(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.log.Warn("the stored seek index is ignored; stoker scan writes it anew", "because", err.Error())
	}
	return stored
}
