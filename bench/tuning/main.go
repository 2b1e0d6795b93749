// Tuning stages five bottlenecks, and compares Stoker's verdicts and automatic settings with the known answers.
// It also measures what a stuck watcher and the measuring itself cost. Run it from the repository's root, on a quiet machine:
//
//	go run ./bench/tuning [-only WORD]
package main

import (
	"context"
	"flag"
	"fmt"
	"iter"
	"log"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/stoker-ml/stoker/engine"
)

var background = context.Background()

const (
	warmUp   = 300 * time.Millisecond
	gridTime = 600 * time.Millisecond
	// settling is the advisor's time to find its settings. What follows counts as steady state.
	settling   = 6 * time.Second
	steadyTime = 4 * time.Second
)

func main() {
	only := flag.String("only", "", "run the parts whose names contain this: a case, watcher or cost")
	flag.Parse()
	cases := stagedCases()
	fmt.Println("| case | staged | verdict | automatic: workers, prefetch | samples/s | best of grid | samples/s | ratio | updates: settling, steady |")
	fmt.Println("|---|---|---|---|---|---|---|---|---|")
	for _, c := range cases {
		if strings.Contains(c.name, *only) {
			c.report()
		}
	}
	fmt.Println()
	if strings.Contains("watcher", *only) {
		cases[1].reportWatcher()
	}
	if strings.Contains("cost", *only) {
		reportCost("cifar10")
		reportCost("imagenet-train")
	}
}

func (c staged) report() {
	loader := get(c.open())
	settled := train(loader, c.stepTime, 0, settling)
	automatic := train(loader, c.stepTime, warmUp, steadyTime)
	check(loader.Close())
	// The winner is timed again, since the highest of many noisy figures is too high.
	best := c.searchGrid()
	fixed := get(c.timeFixed(best.Workers, best.Prefetch, steadyTime))
	fmt.Printf("| %s | %s | %s | %d, %d | %.0f | %d, %d | %.0f | %.2f | %d, %d |\n", c.name, c.bottleneck, automatic.Verdict().Bottleneck,
		automatic.Settings.Workers, automatic.Settings.Prefetch, automatic.Rate(), best.Workers, best.Prefetch, fixed.Rate(),
		automatic.Rate()/fixed.Rate(), settled.Settings.Updates, automatic.Settings.Updates-settled.Settings.Updates)
}

type settings struct{ Workers, Prefetch int }

func (c staged) searchGrid() (best settings) {
	cores, fastest := runtime.GOMAXPROCS(0), 0.0
	for _, workers := range slices.Compact([]int{1, cores, 2 * cores, 8 * cores, 32 * cores}) {
		for _, prefetch := range []int{2, 8} {
			stats, err := c.timeFixed(workers, prefetch, gridTime)
			if engine.ReasonOf(err) == engine.OutOfMemory {
				continue
			}
			if check(err); stats.Rate() > fastest {
				best, fastest = settings{workers, prefetch}, stats.Rate()
			}
		}
	}
	return best
}

func (c staged) timeFixed(workers, prefetch int, duration time.Duration) (engine.Stats, error) {
	loader, err := c.open(engine.Setting("workers", workers), engine.Setting("prefetch", prefetch))
	if err != nil {
		return engine.Stats{}, err
	}
	return train(loader, c.stepTime, warmUp, duration), loader.Close()
}

// reportWatcher takes turns between two loaders, so that a drifting machine affects both alike.
func (c staged) reportWatcher() {
	const turns = 6
	free, watched := get(c.open()), get(c.open())
	defer free.Close()
	defer watched.Close()
	train(free, 0, 0, time.Second)
	train(watched, 0, 0, time.Second)
	next, stop := iter.Pull(watched.Watch(background))
	defer stop()
	next() // and never again
	var without, with float64
	for range turns {
		without += train(free, 0, warmUp, time.Second).Rate() / turns
		with += train(watched, 0, warmUp, time.Second).Rate() / turns
	}
	fmt.Printf("%s: %.0f samples/s without a watcher, %.0f with one that is stuck\n", c.name, without, with)
}

// train takes batches for a while, and returns the measurements of the time after the warm-up.
func train(loader *engine.Loader, stepTime, warmUp, duration time.Duration) engine.Stats {
	var from *engine.Stats
	for start := time.Now(); ; {
		for batch, err := range loader.Epoch(background) {
			check(err)
			time.Sleep(stepTime)
			batch.Release()
			if from == nil && time.Since(start) >= warmUp {
				from, start = new(loader.Stats()), time.Now()
			} else if from != nil && time.Since(start) >= duration {
				return loader.Stats().Since(*from)
			}
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func get[T any](value T, err error) T {
	check(err)
	return value
}
