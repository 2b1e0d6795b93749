package executor

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/meter"
	"github.com/stoker-ml/stoker/internal/plan"
)

// The things that workers count.
const (
	bytesRead = iota
	indexHits
	indexMisses
	cacheHits
	cacheMisses
	counters
)

// meters is what an executor has measured.
type meters struct {
	// names is the steps that time is charged to, and charged maps each step of the plan to one. All views of a step share it.
	names   []string
	charged map[*plan.Step]int
	mayWait map[int]bool
	nanos   []atomic.Int64
	counts  [counters]atomic.Int64
	threads atomic.Int64

	// staffed runs for each worker, and each of the others while someone does what it says.
	staffed, fetching, drafted                     meter.Stopwatch
	awaitingFetch, awaitingRoom, awaitingFetchRoom meter.Stopwatch
	awaitingBatch, awaitingDevice                  meter.Stopwatch

	mutex sync.Mutex
	// total holds what is added up here rather than by workers; the rest is as of the last reading.
	total                     meter.Stats
	start, startCPU           time.Duration
	idle, lastFetch, lastRoom float64
	running                   bool
	stream                    *Stream
}

func newMeters(p *plan.Plan) *meters {
	m := &meters{names: slices.Clone(meter.FixedSteps), charged: map[*plan.Step]int{}, mayWait: map[int]bool{meter.Storage: true}}
	m.total.Skipped = map[fault.Class]int64{fault.Corrupt: 0, fault.Unsupported: 0, fault.OverLimit: 0, fault.Unreadable: 0}
	byNode, uses := map[*yaml.Node]int{}, map[string]int{}
	add := func(step *plan.Step) {
		if _, known := byNode[step.Node]; !known {
			name := step.Spec.Name
			if uses[name]++; uses[name] > 1 || slices.Contains(meter.FixedSteps, name) {
				name = fmt.Sprintf("%s (line %d, column %d)", name, step.Node.Line, step.Node.Column)
			}
			byNode[step.Node], m.names = len(m.names), append(m.names, name)
		}
		m.charged[step] = byNode[step.Node]
	}
	for _, step := range p.Steps {
		if role := step.Writes[0].Role; role != plan.Chosen && role != plan.Stacked {
			add(step)
			m.mayWait[m.charged[step]] = role == plan.Computed
		}
	}
	m.nanos = make([]atomic.Int64, len(m.names))
	return m
}

func (m *meters) begin() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.start, m.startCPU, m.idle = meter.Now(), meter.CPUTime(), m.staffed.Seconds()
	m.total.Began, m.running = time.Now(), true
}

// end stops the time, or a closed loader would seem to have an ever slower trainer.
func (m *meters) end() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.update()
	m.running = false
}

func (m *meters) follow(stream *Stream) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.stream = stream
}

func (m *meters) received(batch *Batch) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, bad := range batch.Skipped {
		m.total.Skipped[bad.Class]++
	}
	if batch.Delivery != nil {
		m.total.Batches, m.total.Samples = m.total.Batches+1, m.total.Samples+int64(batch.validRows)
	}
}

// Stats reads the measurements.
func (e *Executor) Stats() meter.Stats {
	stats := e.readMeters()
	if device, onGPU := e.Backend.(plan.Device); onGPU { // outside the meters' lock, since NVML can be slow
		stats.GPU = device.Stats()
		stats.Settings.Streams = len(stats.GPU.Streams)
	}
	return stats
}

func (e *Executor) readMeters() meter.Stats {
	m := e.meters
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.update()
	s := meter.Clone(m.total)
	s.BytesRead = m.counts[bytesRead].Load()
	s.SeekIndex = meter.Lookups{Hits: m.counts[indexHits].Load(), Misses: m.counts[indexMisses].Load()}
	s.Cache = meter.Lookups{Hits: m.counts[cacheHits].Load(), Misses: m.counts[cacheMisses].Load()}
	s.ReadAhead.Busy, s.ReadAhead.Depth = m.fetching.Read()
	s.ReadAhead.WaitingForRoom = m.awaitingFetchRoom.Seconds()
	_, s.Workers.Depth = m.drafted.Read()
	s.Device.Busy, s.Device.Depth = m.awaitingDevice.Read()
	s.Memory = map[string]int64{
		"dataset": e.Dataset.Memory(), "caches": e.memory.kept.Load(), "large_samples": e.memory.admitted.Load(), "batches": 0, "read_ahead": 0,
	}
	if m.stream != nil {
		s.Trainer.Depth, s.Memory["batches"], s.Memory["read_ahead"] = len(m.stream.ready), m.stream.room.bytes.Load(), m.stream.fetches.bytes.Load()
	}
	s.Settings = meter.Settings{
		Cores: e.Budget.Cores, Workers: e.tuner.workers.get().Count, Prefetch: int(e.prefetched.batches()),
		MemoryBound: e.Budget.Cramped || e.tuner.memoryBound.Load(), MemoryLimit: e.Budget.Limit, Updates: e.tuner.updates.Load(),
	}
	if e.Budget.ReadAhead > 0 {
		s.Settings.ReadAhead = e.tuner.queues.get().ReadAhead
	}
	return s
}

// update brings the times in total up to date. It needs the mutex.
func (m *meters) update() {
	total := &m.total
	total.Steps, total.Workers.Busy = total.Steps[:0], 0
	for i, name := range m.names {
		seconds := time.Duration(m.nanos[i].Load()).Seconds()
		total.Steps = append(total.Steps, meter.Step{Name: name, Seconds: seconds, MayWait: m.mayWait[i]})
		total.Workers.Busy += seconds
	}
	if !m.running {
		return
	}
	m.splitIdleTime(total.Workers.Busy)
	total.Seconds, total.CPUSeconds = (meter.Now() - m.start).Seconds(), (meter.CPUTime() - m.startCPU).Seconds()
	total.Trainer.WaitingForInput = m.awaitingBatch.Seconds()
	// The two clocks are read a moment apart, and Prometheus takes the slightest fall for a restart.
	total.Trainer.Busy = max(total.Trainer.Busy, total.Seconds-total.Trainer.WaitingForInput)
}

// splitIdleTime shares out the workers' idle time since the last reading, by what kept new work from them meanwhile.
func (m *meters) splitIdleTime(busy float64) {
	idle, fetch, room := m.staffed.Seconds()-busy, m.awaitingFetch.Seconds(), m.awaitingRoom.Seconds()
	if more, waited := idle-m.idle, fetch-m.lastFetch+room-m.lastRoom; more > 0 && waited > 0 {
		m.total.Workers.WaitingForInput += more * (fetch - m.lastFetch) / waited
		m.total.Workers.WaitingForRoom += more * (room - m.lastRoom) / waited
		m.idle, m.lastFetch, m.lastRoom = idle, fetch, room
	}
}
