package engine

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/latest"
	"github.com/stoker-ml/stoker/internal/launch"
	"github.com/stoker-ml/stoker/internal/meter"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/plan"
)

// Option changes how a pipeline is opened.
type Option func(*setup) error

// setup is a pipeline with its options applied.
type setup struct {
	plan        *plan.Plan
	process     launch.Process
	log         *slog.Logger
	forceResume bool
	trace       *meter.Trace
	watched     *latest.Cell[Stats]
	seeded      bool
	// device is set if the choice has been made already.
	device string
	// openDataset is set if the caller supplies the samples, and streamed too if they are a stream.
	openDataset func(context.Context) (contract.Dataset, error)
	streamed    *streamed

	// pipeline and options are what this was made from.
	pipeline *Pipeline
	options  []Option
}

func withoutSource(s *setup) error {
	s.plan.Sourceless = nil
	return nil
}

// Setting overrides a top-level key of the pipeline file, such as "batch_size", "seed" or "memory_limit".
// The value is checked as it would be there.
func Setting(key string, value any) Option {
	return func(s *setup) error {
		s.seeded = s.seeded || key == "seed"
		return params.Set(&s.plan.Settings, key, fmt.Sprint(value))
	}
}

// Device chooses where batches go: "auto", "cpu", "cuda" or "cuda:N".
func Device(name string) Option { return Setting("device", name) }

// Rank makes this process read one share of the data, whatever a launcher's variables say.
func Rank(rank, worldSize int) Option {
	return func(s *setup) error {
		s.process.Rank, s.process.WorldSize, s.process.Launcher = rank, worldSize, "options"
		return nil
	}
}

// LocalRank says which of the ranks on this host this is. They divide its cores, memory and GPUs.
func LocalRank(rank, ranksOnHost int) Option {
	return func(s *setup) error {
		s.process.LocalRank, s.process.LocalWorldSize, s.process.SharesCores = rank, ranksOnHost, true
		return nil
	}
}

// Logger receives notes on the device, the share and each skipped sample. The default is slog's.
func Logger(log *slog.Logger) Option {
	return func(s *setup) error {
		s.log = log
		return nil
	}
}

// ForceResume makes Restore take the position of a state even if its data, seed, sampling or graph differs.
func ForceResume() Option {
	return func(s *setup) error {
		s.forceResume = true
		return nil
	}
}

const maxWorldSize = 1 << 24

func (p *Pipeline) configure(options []Option) (*setup, error) {
	process, err := launch.Detect()
	if err != nil {
		return nil, err
	}
	own := *p.plan
	s := &setup{plan: &own, process: process, log: slog.Default(), watched: new(latest.Cell[Stats]), pipeline: p, options: options}
	for _, option := range options {
		err = cmp.Or(err, option(s))
	}
	if err = cmp.Or(err, s.plan.Settings.Check(),
		checkRank("rank", s.process.Rank, s.process.WorldSize),
		checkRank("local rank", s.process.LocalRank, s.process.LocalWorldSize)); err != nil {
		return nil, &Error{Reason: InvalidPipeline, Err: err}
	}
	if s.openDataset == nil && s.plan.Sourceless != nil {
		return nil, s.plan.Sourceless
	}
	return s, nil
}

func checkRank(what string, rank, count int) error {
	if rank < 0 || rank >= count || count > maxWorldSize {
		return fault.Errorf(InvalidPipeline, "there is no %s %d among %d; ranks count from 0", what, rank, count)
	}
	return nil
}
