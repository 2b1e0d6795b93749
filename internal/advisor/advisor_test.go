package advisor

import (
	"math/rand/v2"
	"testing"

	"github.com/stoker-ml/stoker/internal/meter"
)

const (
	cores     = 8
	batchSize = 64
	mebibyte  = 1 << 20
)

var uncached = Usage{Batch: mebibyte}

// world is a simulated run. Times are in seconds for each sample.
type world struct {
	// A worker waits latency for each read, of which the store serves at most requests at once.
	latency, requests float64
	// fetch is the time to read a batch ahead.
	fetch           float64
	decode, custom  float64
	trainer         float64
	caches          int64
	neededPrefetch  int
	neededWorkers   int // with fewer the trainer waits, whatever the averages say
	fixedByTheUser  bool
	wantedVerdict   string
	atMostWorkers   int
	unreachableBest bool
}

func (w world) rate(advice Advice) float64 {
	computing := w.decode + w.custom
	rate := min(float64(advice.Workers.Count)/(computing+w.latency), cores/computing, 1/w.trainer, float64(advice.Queues.ReadAhead*batchSize)/w.fetch)
	if w.latency > 0 {
		rate = min(rate, w.requests/w.latency)
	}
	if advice.Workers.Count < w.neededWorkers {
		rate *= 0.9
	}
	return rate * min(float64(advice.Queues.Prefetch)/float64(w.neededPrefetch), 1)
}

// measure is ten seconds of the run, with its rate off by the given factor.
func (w world) measure(advice Advice, noise float64) meter.Stats {
	const seconds = 10
	samples, staffed := w.rate(advice)*seconds, float64(advice.Workers.Count*seconds)
	computing, reading := samples*(w.decode+w.custom), samples*w.latency
	if w.latency > 0 && w.trainer == 0 {
		reading = staffed - computing // they queue for the store
	}
	s := meter.Stats{
		Seconds: seconds, CPUSeconds: computing, Samples: int64(samples * noise),
		Workers: meter.Stage{Busy: computing + reading, WaitingForRoom: staffed - computing - reading},
		Trainer: meter.Stage{Busy: samples * w.trainer, WaitingForInput: seconds - samples*w.trainer},
		Steps: []meter.Step{
			{Name: "storage", Seconds: reading, MayWait: true}, {Name: "memory"}, {Name: "transfer"},
			{Name: "decode_image", Seconds: samples * w.decode}, {Name: "custom", Seconds: samples * w.custom, MayWait: true},
		},
		Settings: meter.Settings{Cores: cores, Workers: advice.Workers.Count, Prefetch: advice.Queues.Prefetch},
	}
	if w.fetch > 0 {
		s.Workers.WaitingForInput, s.Workers.WaitingForRoom = s.Workers.WaitingForRoom, 0
	}
	return s
}

func (w world) best() (rate float64) {
	for count := 1; count <= maxPerCore*cores; count++ {
		rate = max(rate, w.rate(Advice{Workers: Workers{count}, Queues: Queues{MaxPrefetch, MaxReadAhead}}))
	}
	return rate
}

func (w world) begin() (*Advisor, Advice) {
	limits := Limits{Cores: cores, BatchSize: batchSize, WorkerBytes: 8 * mebibyte, Deepest: MaxPrefetch}
	if w.fixedByTheUser {
		limits.FixedWorkers, limits.Deepest = true, 0
	}
	start := Advice{Workers: Workers{cores}, Queues: Queues{4, 4}, Memory: Memory{Batches: 4 * mebibyte, ReadAhead: mebibyte, Scratch: 64 * mebibyte, Caches: w.caches}}
	return New(limits, start), start
}

func total(m Memory) int64 { return m.Batches + m.ReadAhead + m.Scratch + m.Caches }

func TestSettlesNearTheBest(t *testing.T) {
	const plenty, ms = 8 << 30, 1e-3
	for name, w := range map[string]world{
		"slow storage":                 {latency: 20 * ms, requests: 64, decode: 0.5 * ms, caches: plenty, wantedVerdict: "storage"},
		"storage that workers hide":    {latency: 10 * ms, requests: 1000, decode: ms, caches: plenty, wantedVerdict: "decode_image"},
		"slow fetches":                 {fetch: 0.5, decode: ms, caches: plenty, wantedVerdict: "decode_image"},
		"heavy decoding":               {decode: 5 * ms, custom: ms, caches: plenty, wantedVerdict: "decode_image", atMostWorkers: cores},
		"a slow step":                  {decode: ms, custom: 5 * ms, caches: plenty, wantedVerdict: "custom", atMostWorkers: cores},
		"uneven batches":               {decode: ms, neededPrefetch: 8, caches: plenty, wantedVerdict: "decode_image", atMostWorkers: 2 * cores},
		"a slow trainer":               {decode: ms, trainer: ms, caches: plenty, wantedVerdict: "trainer", atMostWorkers: 2},
		"a trainer with bursts":        {decode: ms, trainer: ms, neededWorkers: 4, caches: plenty, wantedVerdict: "trainer", atMostWorkers: 4},
		"no memory for a deeper queue": {decode: ms, neededPrefetch: 8, wantedVerdict: "memory", unreachableBest: true},
		"memory for a few workers":     {latency: 20 * ms, requests: 64, decode: ms, caches: 40 * mebibyte, wantedVerdict: "storage", atMostWorkers: cores + 5, unreachableBest: true},
		"slow storage, set by hand":    {latency: 20 * ms, requests: 64, decode: ms, caches: plenty, fixedByTheUser: true, wantedVerdict: "storage", unreachableBest: true},
		"uneven batches, set by hand":  {decode: ms, neededPrefetch: 8, caches: plenty, fixedByTheUser: true, wantedVerdict: "decode_image", unreachableBest: true},
		"a slow trainer, set by hand":  {decode: ms, trainer: ms, caches: plenty, fixedByTheUser: true, wantedVerdict: "trainer"},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(20) {
				w.simulate(t, rand.New(rand.NewPCG(seed, 0)))
			}
		})
	}
}

func (w world) simulate(t *testing.T, random *rand.Rand) {
	const settling, reviews = 25, 300
	advisor, start := w.begin()
	present := start
	for review := range reviews {
		next := advisor.Review(w.measure(present, 0.97+0.06*random.Float64()), present, uncached)
		switch {
		case next != present && review >= settling:
			t.Fatalf("review %d still changed %+v to %+v", review, present, next)
		case next != present && w.fixedByTheUser:
			t.Fatalf("the user's settings became %+v", next)
		case total(next.Memory) != total(start.Memory) || next.Memory.Caches < 0:
			t.Fatalf("%+v is not a division of %+v", next.Memory, start.Memory)
		}
		present = next
	}
	if got, best := w.rate(present), w.best(); got < 0.95*best && !w.unreachableBest {
		t.Fatalf("%+v gives %.0f samples/s, and the best is %.0f", present, got, best)
	}
	if w.atMostWorkers > 0 && present.Workers.Count > w.atMostWorkers {
		t.Fatalf("%d workers, want at most %d", present.Workers.Count, w.atMostWorkers)
	}
	stats := w.measure(present, 1)
	stats.Settings.MemoryBound = advisor.MemoryBound
	if verdict := stats.Verdict(); verdict.Bottleneck != w.wantedVerdict {
		t.Fatalf("with %+v the verdict is %+v, want %s", present, verdict, w.wantedVerdict)
	}
}

func TestTakesCoresBackWhenTheTrainerSpeedsUp(t *testing.T) {
	slow := world{decode: 1e-3, trainer: 1e-2, caches: 1 << 30}
	advisor, present := slow.begin()
	for range 10 {
		present = advisor.Review(slow.measure(present, 1), present, uncached)
	}
	if present.Workers.Count != 1 {
		t.Fatalf("%d workers feed a slow trainer", present.Workers.Count)
	}
	fast := world{decode: 1e-3}
	if next := advisor.Review(fast.measure(present, 1), present, uncached); next.Workers.Count != cores {
		t.Fatalf("%d workers feed a fast trainer", next.Workers.Count)
	}
}

func TestAddsNoWorkersWhenOthersHaveTheCores(t *testing.T) {
	w := world{decode: 1e-3, caches: 1 << 30}
	advisor, present := w.begin()
	stats := w.measure(present, 1)
	stats.CPUSeconds /= 3
	if next := advisor.Review(stats, present, uncached); next != present {
		t.Fatalf("%+v became %+v", present, next)
	}
}

func TestTakesCoresBackThoughCachesTookTheMemory(t *testing.T) {
	advisor, present := world{caches: 1 << 30}.begin()
	for _, w := range []world{{latency: 20e-3, requests: 64, decode: 1e-3}, {decode: 1e-3, trainer: 1e-2}} {
		for range 20 {
			present = advisor.Review(w.measure(present, 1), present, uncached)
		}
	}
	if present.Workers.Count != 1 {
		t.Fatalf("%d workers feed a slow trainer", present.Workers.Count)
	}
	full := Usage{Caches: present.Memory.Caches, Batch: mebibyte}
	if next := advisor.Review(world{decode: 1e-3}.measure(present, 1), present, full); next.Workers.Count != cores || next.Memory != present.Memory {
		t.Fatalf("%+v became %+v", present, next)
	}
}

func TestSmallBatchesDeepenTheQueueWithinTheirShare(t *testing.T) {
	w := world{decode: 1e-3, neededPrefetch: 8}
	advisor, start := w.begin()
	present := start
	for range 20 {
		present = advisor.Review(w.measure(present, 1), present, Usage{Batch: mebibyte / 16})
	}
	if present.Queues.Prefetch < w.neededPrefetch || present.Memory != start.Memory || advisor.MemoryBound {
		t.Fatalf("%+v became %+v", start, present)
	}
}

func TestAddedWorkersGetRoomForLargeSamples(t *testing.T) {
	const volume = 100 * mebibyte
	w := world{latency: 20e-3, requests: 1000, decode: 1e-3, caches: 10 * volume}
	advisor, start := w.begin()
	present := start
	for range 20 {
		present = advisor.Review(w.measure(present, 1), present, Usage{Batch: mebibyte, Sample: volume})
	}
	added := int64(present.Workers.Count - start.Workers.Count)
	if added < 1 || present.Memory.Scratch-start.Memory.Scratch < added*volume || present.Memory.Caches < 0 {
		t.Fatalf("%+v became %+v", start, present)
	}
}
