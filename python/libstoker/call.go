//go:build cgo && linux

package main

// #include <stdlib.h>
import "C"

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"
	"unsafe"

	"github.com/stoker-ml/stoker/engine"
)

// turn is the longest that Python's signal handlers are kept waiting.
const turn = 50 * time.Millisecond

// server is a resource that answers requests.
type server interface {
	resource
	// serve's context ends when Python drops the call, which may be long after the reply.
	serve(context.Context, *request) (any, error)
	takeNotes() string
}

// request has the arguments of every method.
type request struct {
	Method      string            `json:"method"`
	Path        string            `json:"path"`
	Text        string            `json:"text"`
	Params      map[string]any    `json:"params"`
	Settings    map[string]string `json:"settings"`
	Rank        *[2]int           `json:"rank"`
	LocalRank   *[2]int           `json:"local_rank"`
	ForceResume bool              `json:"force_resume"`
	Epoch       int               `json:"epoch"`
	Loop        int               `json:"loop"`
	State       json.RawMessage   `json:"state"`
}

type reply struct {
	Result any      `json:"result"`
	Error  *failure `json:"error"`
	Notes  string   `json:"notes"`
}

type failure struct {
	Message   string              `json:"message"`
	Reason    engine.Reason       `json:"reason"`
	Retryable bool                `json:"retryable"`
	Sample    *engine.SampleError `json:"sample"`
}

// delivery is a result that has arrays.
type delivery struct {
	Arrays []*array       `json:"arrays"`
	Texts  map[string]any `json:"texts"`
	State  string         `json:"state"`
}

// call is a request being served. It owns the reply and its arrays.
type call struct {
	cancel context.CancelFunc
	done   chan struct{}
	reply  *C.char
	arrays []*array
}

func start(target server, body string) *call {
	ctx, cancel := context.WithCancel(context.Background())
	c := &call{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		result, err := answer(ctx, target, body)
		if delivered, ok := result.(delivery); ok {
			c.arrays = delivered.Arrays
		}
		encoded, err := json.Marshal(reply{result, failureOf(err), target.takeNotes()})
		if err != nil {
			encoded, _ = json.Marshal(reply{Error: failureOf(err)}) // text always encodes
		}
		c.reply = C.CString(string(encoded))
	}()
	return c
}

func answer(ctx context.Context, target server, body string) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	decoder := json.NewDecoder(strings.NewReader(body))
	decoder.UseNumber() // a float64 would round a large seed
	var r request
	if err := decoder.Decode(&r); err != nil {
		return nil, wrongCall("%w", err)
	}
	return target.serve(ctx, &r)
}

func wrongCall(format string, args ...any) error {
	return &engine.Error{Reason: engine.InvalidPipeline, Err: fmt.Errorf(format, args...)}
}

func failureOf(err error) *failure {
	if err == nil {
		return nil
	}
	reason := engine.ReasonOf(err)
	sample, _ := errors.AsType[*engine.SampleError](err)
	return &failure{err.Error(), reason, reason.Retryable(), sample}
}

func (c *call) wait() *C.char {
	select {
	case <-c.done:
		return c.reply
	case <-time.After(turn):
		return nil
	}
}

func (c *call) drop() {
	c.cancel()
	select {
	case <-c.done:
		c.free()
	default:
		go c.free()
	}
}

func (c *call) free() {
	<-c.done
	C.free(unsafe.Pointer(c.reply))
	for _, a := range c.arrays {
		a.drop()
	}
}
