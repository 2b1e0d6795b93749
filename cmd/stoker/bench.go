package main

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/stoker-ml/stoker/engine"
)

const (
	// fewestBatches are timed however long they take.
	fewestBatches = 4
	// restartsWithin, in durations, is for how long a change in the run starts the timing again.
	restartsWithin = 3
)

// bench is one call of stoker bench.
type bench struct {
	*pipelineFlags
	duration, stepTime time.Duration
	asJSON             bool
}

// benchResult is what --json prints.
type benchResult struct {
	engine.Verdict
	Rate   float64 `json:"samples_per_second"`
	Device string  `json:"device"`
	// Epochs is "first", "later" or "both". Later ones have seek indexes, caches and the system's file cache.
	Epochs string       `json:"epochs"`
	Stats  engine.Stats `json:"stats"`
}

func benchCommand() *cobra.Command {
	command := &cobra.Command{Use: "bench PIPELINE", Short: "Time each stage of a pipeline and name the bottleneck", Args: cobra.ExactArgs(1)}
	b := &bench{pipelineFlags: addPipelineFlags(command).withSettings()}
	flags := command.Flags()
	flags.DurationVar(&b.duration, "duration", 3*time.Second, "the `TIME` to measure for, after the start")
	flags.DurationVar(&b.stepTime, "step-time", 0, "the `TIME` that a trainer would take for each batch, such as 20ms")
	flags.BoolVar(&b.asJSON, "json", false, "print JSON")
	command.RunE = func(_ *cobra.Command, args []string) error {
		debug.SetGCPercent(garbagePercent)
		result, err := b.execute(command.Context(), args[0])
		if err != nil {
			return err
		}
		if b.asJSON {
			return cannotWrite("the output", json.NewEncoder(os.Stdout).Encode(result))
		}
		epochs := map[string]string{"first": "the first epoch", "later": "later epochs", "both": "the first and later epochs"}[result.Epochs]
		return printf("Timed %s of %s, %.1f s on %s.\n\n%s", plural(int(result.Stats.Batches), "batch"), epochs,
			result.Stats.Seconds, result.Device, picture(result.Stats, widthOf(os.Stdout)))
	}
	return command
}

func (b *bench) execute(ctx context.Context, path string) (result benchResult, err error) {
	if b.duration <= 0 || b.stepTime < 0 {
		return result, wrongCall("--duration must be positive, and --step-time cannot be negative")
	}
	pipeline, err := b.load(path)
	if err != nil {
		return result, err
	}
	loader, err := pipeline.Open(ctx, b.options(new(screen))...)
	if err != nil {
		return result, err
	}
	defer func() { err = cmp.Or(err, loader.Close()) }()
	if loader.Len() == 0 {
		return result, wrongCall("this rank gets no batches, so there is nothing to time")
	}
	timing := &timing{duration: b.duration.Seconds()}
	for {
		for batch, err := range loader.Epoch(ctx) {
			if err != nil {
				return result, err
			}
			epoch := batch.Position().Epoch
			b.train(ctx)
			batch.Release()
			if timing.due() && timing.observe(loader.Stats(), epoch) {
				stats := timing.timed
				return benchResult{stats.Verdict(), stats.Rate(), loader.Device(), timing.epochs, stats}, nil
			}
		}
	}
}

// train leaves the cores free, as a trainer that waits for its GPU does.
func (b *bench) train(ctx context.Context) {
	if b.stepTime > 0 {
		select {
		case <-time.After(b.stepTime):
		case <-ctx.Done():
		}
	}
}

// timing picks the stretch of a run to judge: after its start, with the same settings throughout,
// and either within the first epoch or after it.
type timing struct {
	duration  float64
	looked    time.Time
	from      *engine.Stats
	fromLater bool

	timed  engine.Stats
	epochs string
}

// due spaces the readings, which would otherwise weigh on a run of tiny batches.
func (t *timing) due() bool {
	if time.Since(t.looked) < 10*time.Millisecond {
		return false
	}
	t.looked = time.Now()
	return true
}

// observe reports whether the stretch is complete.
func (t *timing) observe(stats engine.Stats, epoch int) bool {
	later := epoch > 0
	if stats.Seconds < t.duration/3 || t.from == nil && stats.Batches < int64(stats.Settings.Prefetch) {
		return false
	}
	if t.from == nil || stats.Seconds < restartsWithin*t.duration && (later != t.fromLater || stats.Settings.Updates != t.from.Settings.Updates) {
		t.from, t.fromLater = &stats, later
	}
	switch t.timed = stats.Since(*t.from); {
	case t.fromLater:
		t.epochs = "later"
	case later:
		t.epochs = "both"
	default:
		t.epochs = "first"
	}
	return t.timed.Seconds >= t.duration && t.timed.Batches >= fewestBatches
}
