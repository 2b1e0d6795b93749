//go:build cgo && linux

package main

// extern char** environ;
import "C"

import (
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"unsafe"
)

const (
	// garbagePercent keeps resident memory near memory_limit, as the command does.
	garbagePercent = 25
	// spareProcessors let Python's threads into Go at once. With a worker on every processor,
	// each entry would wait for one to be preempted.
	spareProcessors = 2
)

func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(garbagePercent)
	}
}

var host struct {
	sync.Mutex
	planners, cores int
}

// asHost runs something that may size a loader, and so must not count the spare processors as cores.
func asHost(plan func() error) error {
	countPlanners(+1)
	defer countPlanners(-1)
	return plan()
}

func countPlanners(change int) {
	host.Lock()
	defer host.Unlock()
	if host.cores == 0 {
		host.cores = runtime.GOMAXPROCS(0)
	}
	if host.planners += change; host.planners > 0 {
		runtime.GOMAXPROCS(host.cores)
	} else {
		runtime.GOMAXPROCS(host.cores + spareProcessors)
	}
}

// adoptEnvironment shows Go what Python has since put in os.environ. Go copies the environment only once.
func adoptEnvironment() {
	host.Lock()
	defer host.Unlock()
	current := map[string]string{}
	for entry := C.environ; entry != nil && *entry != nil; entry = (**C.char)(unsafe.Add(unsafe.Pointer(entry), unsafe.Sizeof(*entry))) {
		name, value, _ := strings.Cut(C.GoString(*entry), "=")
		current[name] = value
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if _, kept := current[name]; !kept {
			_ = os.Unsetenv(name) // the names are valid, coming from an environment
		}
	}
	for name, value := range current {
		if known, set := os.LookupEnv(name); !set || known != value {
			_ = os.Setenv(name, value)
		}
	}
}
