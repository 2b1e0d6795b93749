//go:build cgo && linux

package main

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"strings"
	"sync"

	"github.com/stoker-ml/stoker/engine"
)

var errClosed = errors.New("the loader is closed")

// session is the Go side of one Python loader.
type session struct {
	notes notes
	// alive ends when the session is closed.
	alive context.Context
	end   context.CancelFunc

	mutex  sync.Mutex // held while a request is served
	loader *engine.Loader
	// loop counts the loops over an epoch. Only the latest may go on.
	loop int
	next func() (*engine.Batch, error, bool)
	stop func()
}

// status is what Python keeps of a loader, so that it can answer without a call.
type status struct {
	Length    int    `json:"length"`
	Device    string `json:"device"`
	Rank      int    `json:"rank"`
	WorldSize int    `json:"world_size"`
	State     string `json:"state"`
}

func newSession() *session {
	s := &session{}
	s.alive, s.end = context.WithCancel(context.Background())
	return s
}

func (s *session) drop() {
	go s.serve(context.Background(), &request{Method: "close"}) //nolint:errcheck // nobody is left to tell
}

func (s *session) takeNotes() string { return s.notes.take() }

func (s *session) serve(ctx context.Context, r *request) (any, error) {
	if r.Method == "close" {
		s.end() // which wakes a thread that waits for a batch
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case r.Method == "close":
		return nil, s.close()
	case s.alive.Err() != nil:
		return nil, &engine.Error{Reason: engine.Interrupted, Err: errClosed}
	}
	switch r.Method {
	case "open":
		return s.change(func() error { return s.open(ctx, r) })
	case "set":
		return s.change(func() error { return s.loader.Set(params(r)...) })
	case "set_epoch":
		return s.change(func() error { return s.loader.SetEpoch(r.Epoch) })
	case "restore":
		return s.change(func() error { return s.loader.Restore(r.State) })
	case "begin":
		return s.beginLoop(ctx), nil
	case "next":
		return s.receive(r.Loop)
	case "classes":
		return textsOf(s.loader.Classes()), nil
	case "stats":
		stats := s.loader.Stats()
		return struct {
			engine.Stats
			Verdict engine.Verdict `json:"verdict"`
		}{stats, stats.Verdict()}, nil
	case "skipped":
		return s.loader.Skipped(), nil
	}
	return nil, wrongCall("the library has no method %q", r.Method)
}

// change does something that is only allowed between epochs.
func (s *session) change(do func() error) (any, error) {
	s.endLoop()
	if err := asHost(do); err != nil {
		return nil, err
	}
	rank, worldSize := s.loader.Rank()
	return status{s.loader.Len(), s.loader.Device(), rank, worldSize, string(s.loader.State())}, nil
}

func (s *session) open(ctx context.Context, r *request) error {
	adoptEnvironment()
	load, source := engine.Load, r.Path
	if r.Text != "" {
		load, source = engine.Parse, r.Text
	}
	pipeline, err := load(source, params(r)...)
	if err != nil {
		return err
	}
	options := []engine.Option{engine.Logger(slog.New(slog.NewJSONHandler(&s.notes, nil)))}
	for key, value := range r.Settings {
		options = append(options, engine.Setting(key, value))
	}
	if r.Rank != nil {
		options = append(options, engine.Rank(r.Rank[0], r.Rank[1]))
	}
	if r.LocalRank != nil {
		options = append(options, engine.LocalRank(r.LocalRank[0], r.LocalRank[1]))
	}
	if r.ForceResume {
		options = append(options, engine.ForceResume())
	}
	s.loader, err = pipeline.Open(ctx, options...)
	return err
}

func params(r *request) (all []engine.Param) {
	for name, value := range r.Params {
		all = append(all, engine.Set(name, value))
	}
	return all
}

// beginLoop starts a loop that lasts until Python drops this call, as its iterator does when it dies.
func (s *session) beginLoop(call context.Context) int {
	s.endLoop()
	ctx, cancel := context.WithCancel(s.alive)
	s.next, s.stop = iter.Pull2(s.loader.Epoch(ctx))
	loop := s.loop
	context.AfterFunc(call, func() {
		cancel()
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if s.loop == loop {
			s.endLoop()
		}
	})
	return loop
}

func (s *session) endLoop() {
	if s.stop != nil {
		s.stop()
	}
	s.loop, s.next, s.stop = s.loop+1, nil, nil
}

// receive returns the next batch, or at the epoch's end a delivery with only the state.
func (s *session) receive(loop int) (any, error) {
	if loop != s.loop {
		return nil, wrongCall("this iterator's epoch was ended by a newer iterator, set, set_epoch or load_state_dict")
	}
	batch, err, more := s.next()
	if err != nil {
		return nil, err
	}
	result := delivery{State: string(s.loader.State())}
	if more {
		result.Texts = map[string]any{}
		for _, name := range append(batch.Texts(), "key") {
			result.Texts[name] = textsOf(batch.Strings(name))
		}
		result.Arrays = arraysOf(batch, s.loader.Device())
	}
	return result, nil
}

func (s *session) close() error {
	if s.endLoop(); s.loader == nil {
		return nil
	}
	loader := s.loader
	s.loader = nil
	return loader.Close()
}

// notes holds log records, as lines of JSON, until a reply takes them.
type notes struct {
	mutex sync.Mutex
	lines strings.Builder
}

func (n *notes) Write(line []byte) (int, error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.lines.Write(line)
}

func (n *notes) take() string {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	defer n.lines.Reset()
	return n.lines.String()
}
