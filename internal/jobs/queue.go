package jobs

import (
	"cmp"
	"container/heap"
	"slices"
	"sync"
	"sync/atomic"
)

type entry[S any] struct {
	task     Task[S]
	priority int64
	ordinal  int // how many tasks the job had before this one
}

func (e entry[S]) compare(other entry[S]) int {
	return cmp.Or(cmp.Compare(other.priority, e.priority), cmp.Compare(e.ordinal, other.ordinal))
}

// A taskQueue holds the tasks of one job that have not begun.
type taskQueue[S any] interface {
	Push(entry[S])
	// Prepare is called once, before any pop.
	Prepare()
	Pop() (entry[S], bool)
	// Drain empties the queue and returns how many tasks it held.
	Drain() int
	Len() int
}

// A fixedQueue is complete before its first pop, so it is sorted once and read without a lock.
type fixedQueue[S any] struct {
	entries []entry[S]
	next    atomic.Int64
}

func (q *fixedQueue[S]) Push(e entry[S]) { q.entries = append(q.entries, e) }
func (q *fixedQueue[S]) Prepare()        { slices.SortFunc(q.entries, entry[S].compare) }
func (q *fixedQueue[S]) Len() int        { return q.after(q.next.Load()) }
func (q *fixedQueue[S]) Drain() int      { return q.after(q.next.Swap(int64(len(q.entries)))) }

func (q *fixedQueue[S]) after(position int64) int { return max(0, len(q.entries)-int(position)) }

func (q *fixedQueue[S]) Pop() (entry[S], bool) {
	position := q.next.Add(1) - 1
	if position >= int64(len(q.entries)) {
		return entry[S]{}, false
	}
	return q.entries[position], true
}

// A growingQueue accepts tasks between pops, and a late one may go first.
type growingQueue[S any] struct {
	mu      sync.Mutex
	entries entryHeap[S]
}

func (q *growingQueue[S]) Prepare() {}

func (q *growingQueue[S]) Push(e entry[S]) {
	q.mu.Lock()
	defer q.mu.Unlock()
	heap.Push(&q.entries, e)
}

func (q *growingQueue[S]) Pop() (entry[S], bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.entries) == 0 {
		return entry[S]{}, false
	}
	return heap.Pop(&q.entries).(entry[S]), true
}

func (q *growingQueue[S]) Drain() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	count := len(q.entries)
	q.entries = nil
	return count
}

func (q *growingQueue[S]) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.entries)
}

type entryHeap[S any] []entry[S]

func (h entryHeap[S]) Len() int           { return len(h) }
func (h entryHeap[S]) Less(a, b int) bool { return h[a].compare(h[b]) < 0 }
func (h entryHeap[S]) Swap(a, b int)      { h[a], h[b] = h[b], h[a] }
func (h *entryHeap[S]) Push(e any)        { *h = append(*h, e.(entry[S])) }

func (h *entryHeap[S]) Pop() any {
	last := len(*h) - 1
	e := (*h)[last]
	*h = slices.Delete(*h, last, last+1)
	return e
}
