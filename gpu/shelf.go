//go:build linux && !nogpu

package gpu

import "sync"

// shelf keeps things for reuse. Unlike a sync.Pool it never drops one, so they may own pinned memory.
type shelf[T any] struct {
	mutex sync.Mutex
	items []*T
}

// take returns the item that was put last, or else a zero one.
func (s *shelf[T]) take() *T {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	last := len(s.items) - 1
	if last < 0 {
		return new(T)
	}
	item := s.items[last]
	s.items[last], s.items = nil, s.items[:last]
	return item
}

func (s *shelf[T]) put(item *T) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.items = append(s.items, item)
}

// clear empties the shelf and returns what was on it.
func (s *shelf[T]) clear() []*T {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	items := s.items
	s.items = nil
	return items
}
