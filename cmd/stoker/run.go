package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/stoker-ml/stoker/engine"
)

// garbagePercent keeps resident memory near memory_limit. By default Go lets garbage grow as large as
// everything that is kept. Nearly all of that has no pointers, so collecting sooner costs little.
const garbagePercent = 25

// run is one call of stoker run.
type run struct {
	*pipelineFlags
	epochs, maxBatches  int
	rank, worldSize     int
	out, checkpoint     string
	resume              []string
	checkpointEvery     time.Duration
	reportPath          string
	metrics, tracePath  string
	digest, forceResume bool

	screen screen
	loader *engine.Loader
	// sinks each take every batch, before the checkpoint moves past it.
	sinks  []func(*engine.Batch) error
	saver  *checkpointer
	report report
}

func runCommand() *cobra.Command {
	command := &cobra.Command{Use: "run PIPELINE", Short: "Run a pipeline, computing every output in full", Args: cobra.ExactArgs(1)}
	r := &run{pipelineFlags: addPipelineFlags(command).withSettings()}
	flags := command.Flags()
	flags.IntVar(&r.epochs, "epochs", 1, "`N` epochs in all, also when resuming")
	flags.IntVar(&r.maxBatches, "max-batches", 0, "stop after `N` batches")
	flags.IntVar(&r.rank, "rank", 0, "this process's rank `N`, from 0; by default the launcher's")
	flags.IntVar(&r.worldSize, "world-size", 0, "`N` ranks in all; by default the launcher's")
	flags.StringVar(&r.out, "out", "", "write batch n as `DIR`/00000n.npz")
	flags.BoolVar(&r.digest, "digest", false, "print the epoch, key and SHA-256 of each valid sample")
	flags.StringVar(&r.checkpoint, "checkpoint", "", "keep the position in `FILE`, and resume from it if it exists")
	flags.DurationVar(&r.checkpointEvery, "checkpoint-every", 5*time.Second, "the `TIME` between saves; with --out, every batch is saved")
	flags.StringArrayVar(&r.resume, "resume", nil, "start from the lowest position in this `FILE`; repeatable")
	flags.BoolVar(&r.forceResume, "force-resume", false, "take a saved position even if the data, seed, sampling or graph differs")
	flags.StringVar(&r.reportPath, "report", "", "write the outcome to `FILE` as JSON")
	flags.StringVar(&r.metrics, "metrics", "", "serve Prometheus metrics at `ADDR`/metrics; a port alone means loopback")
	flags.StringVar(&r.tracePath, "trace", "", "write what each worker did to `FILE`, for Perfetto")
	command.RunE = func(_ *cobra.Command, args []string) error {
		debug.SetGCPercent(garbagePercent)
		err := r.execute(command.Context(), args[0])
		r.screen.hideBar()
		if r.reportPath != "" {
			err = cmp.Or(err, cannotWrite("the report", r.report.write(r.reportPath, err)))
		}
		if err == nil {
			r.screen.printf("stoker: %s: %s\n", engine.Completed, r.report.summary())
		} else if r.report.Batches > 0 {
			r.screen.printf("stoker: stopped after %s\n", r.report.summary())
		}
		return err
	}
	return command
}

func (r *run) execute(ctx context.Context, path string) (err error) {
	if r.loader, err = r.open(ctx, path); err != nil {
		return err
	}
	// The first error is the true one: what fails while closing only follows from it.
	defer func() { err = cmp.Or(err, r.loader.Close()) }()
	if r.metrics != "" {
		server, err := serveMetrics(r.metrics, r.loader, &r.screen)
		if err != nil {
			return err
		}
		defer server.Close()
	}
	if r.tracePath != "" {
		trace, createErr := r.createTrace()
		if createErr != nil {
			return createErr
		}
		defer func() { err = cmp.Or(err, cannotWrite("the trace", cmp.Or(r.loader.WriteTrace(trace), trace.Close()))) }()
	}
	r.report.begin(r.loader)
	resumed, err := r.restore()
	if err != nil {
		return err
	}
	r.report.Position = r.loader.Position()
	if r.out != "" {
		folder, err := openOutFolder(r.out, r.loader, resumed)
		if err != nil {
			return err
		}
		r.sinks = append(r.sinks, folder.write)
	}
	if r.digest {
		r.sinks = append(r.sinks, digester(os.Stdout))
	}
	if err := r.saver.start(r.loader); err != nil {
		return err
	}
	if isTerminal(os.Stderr) && (!r.digest || !isTerminal(os.Stdout)) {
		r.showLive(ctx)
	}
	for r.loader.Position().Epoch < r.epochs && !r.hasEnough() && err == nil {
		err = r.runEpoch(ctx)
	}
	r.report.end(r.loader)
	return cmp.Or(err, r.saver.save())
}

func (r *run) open(ctx context.Context, path string) (*engine.Loader, error) {
	flags := r.command.Flags()
	switch {
	case r.epochs < 1, flags.Changed("max-batches") && r.maxBatches < 1:
		return nil, wrongCall("--epochs and --max-batches must be at least 1")
	case flags.Changed("rank") != flags.Changed("world-size"):
		return nil, wrongCall("--rank and --world-size go together")
	}
	if r.reportPath != "" {
		// A stale report must not outlive a kill, and a path that cannot be written should fail now.
		if err := os.WriteFile(r.reportPath, nil, 0o666); err != nil {
			return nil, cannotWrite("the report", err)
		}
	}
	pipeline, err := r.load(path)
	if err != nil {
		return nil, err
	}
	options := r.options(&r.screen)
	if flags.Changed("rank") {
		options = append(options, engine.Rank(r.rank, r.worldSize))
	}
	if r.forceResume {
		options = append(options, engine.ForceResume())
	}
	if r.tracePath != "" {
		options = append(options, engine.Trace())
	}
	return pipeline.Open(ctx, options...)
}

func (r *run) createTrace() (*os.File, error) {
	path := r.tracePath
	if rank, worldSize := r.loader.Rank(); worldSize > 1 {
		path = fmt.Sprintf("%s.rank-%d", path, rank)
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, cannotWrite("the trace", err)
	}
	return file, nil
}

// liveReadings is how many of the loader's latest readings the live picture spans.
const liveReadings = 8

// showLive draws the bar, and keeps the picture below it up to date until the loader closes.
func (r *run) showLive(ctx context.Context) {
	r.screen.showBar("", 0, r.loader.Len(), "batches", func() string { return "" })
	go func() {
		var readings []engine.Stats
		for stats := range r.loader.Watch(ctx) {
			readings = append(readings[max(len(readings)-liveReadings, 0):], stats)
			if recent := stats.Since(readings[0]); recent.Batches > 0 {
				stats = recent
			}
			r.screen.below.Store("\n" + picture(stats, widthOf(os.Stderr)))
		}
	}()
}

func (r *run) hasEnough() bool { return r.maxBatches > 0 && r.report.Batches >= r.maxBatches }

func (r *run) runEpoch(ctx context.Context) error {
	epoch, start := r.loader.Position().Epoch, time.Now()
	samples := 0
	r.screen.reuseBar(fmt.Sprintf("epoch %d/%d", epoch+1, r.epochs), r.loader.Len()-r.loader.Remaining())
	defer func() { r.report.addEpoch(epoch, samples, time.Since(start)) }()
	for batch, err := range r.loader.Epoch(ctx) {
		for i := 0; i < len(r.sinks) && err == nil; i++ {
			err = r.sinks[i](batch)
		}
		if batch != nil {
			batch.Release()
		}
		if err != nil {
			return err
		}
		samples += r.report.addBatch(batch)
		r.screen.advance()
		if err := r.advance(); err != nil || r.hasEnough() {
			return err
		}
	}
	return r.advance() // an epoch can end with a step that has no batch for this rank
}

// advance moves the report and the checkpoint past what every sink has taken.
func (r *run) advance() error {
	r.report.Position = r.loader.Position()
	return r.saver.advance(r.loader)
}
