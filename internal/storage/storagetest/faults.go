// Package storagetest makes a test's server slow and unreliable.
package storagetest

import (
	"net/http"
	"sync/atomic"
	"time"
)

// Fault spoils one exchange with a server.
type Fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// Every applies the faults in turn to one request in every period, starting with the first, and counts them.
func Every(period int64, server http.Handler, faults ...Fault) (_ http.Handler, applied *atomic.Int64) {
	var requests atomic.Int64
	applied = new(atomic.Int64)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if (requests.Add(1)-1)%period != 0 {
			server.ServeHTTP(w, r)
			return
		}
		faults[int(applied.Add(1)-1)%len(faults)](w, r, server)
	}), applied
}

// Delayed makes each request wait before it is served.
func Delayed(latency time.Duration, server http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		server.ServeHTTP(w, r)
	})
}

// Busy answers 503, as S3 does to slow a client down.
func Busy(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
}

// Drop closes the connection without an answer.
func Drop(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// Hang says nothing until the client leaves.
func Hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }

// Cut closes the connection halfway through the first piece of the body.
func Cut(w http.ResponseWriter, r *http.Request, server http.Handler) {
	server.ServeHTTP(halfWriter{w, func() {}}, r)
}

// Stall falls silent halfway through the first piece of the body.
func Stall(w http.ResponseWriter, r *http.Request, server http.Handler) {
	server.ServeHTTP(halfWriter{w, func() { <-r.Context().Done() }}, r)
}

type halfWriter struct {
	http.ResponseWriter
	wait func()
}

func (w halfWriter) Write(p []byte) (int, error) {
	_, _ = w.ResponseWriter.Write(p[:len(p)/2])
	_ = http.NewResponseController(w.ResponseWriter).Flush()
	w.wait()
	panic(http.ErrAbortHandler)
}
