package meter

import (
	"sync"
	"time"
)

var processStart = time.Now()

// Now reads the monotonic clock alone, at half the cost of time.Now.
func Now() time.Duration { return time.Since(processStart) }

// Stopwatch adds up the time of several threads, including what they are in the middle of. The zero value is ready.
type Stopwatch struct {
	mutex        sync.Mutex
	running      int
	total, until time.Duration
}

// Add changes the number of threads that the time runs for.
func (s *Stopwatch) Add(threads int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.advance()
	s.running += threads
}

// Read returns the total in seconds, and the number of threads.
func (s *Stopwatch) Read() (seconds float64, running int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.advance()
	return s.total.Seconds(), s.running
}

// Seconds is the total.
func (s *Stopwatch) Seconds() float64 {
	seconds, _ := s.Read()
	return seconds
}

func (s *Stopwatch) advance() {
	now := Now()
	s.total, s.until = s.total+time.Duration(s.running)*(now-s.until), now
}
