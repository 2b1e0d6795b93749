package engine

import (
	"fmt"
	"math"
	"runtime"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/plan"
)

// machineMemory is the machine's memory, or the cgroup's limit if that is less.
func machineMemory() int64 {
	memory := uint64(math.MaxInt64)
	for _, limit := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if bytes, err := limit(); err == nil {
			memory = min(memory, bytes)
		}
	}
	return int64(memory)
}

// host is this rank's part of the machine.
func (s *setup) host() plan.Host {
	cores := runtime.GOMAXPROCS(0) // which heeds the affinity mask and the cgroup's quota
	if s.process.SharesCores {
		cores = max(cores/s.process.LocalWorldSize, 1)
	}
	return plan.Host{Cores: cores, Memory: machineMemory() / int64(s.process.LocalWorldSize)}
}

// budget shares out memory_limit, given what the list of samples takes. No limit makes the machine larger.
func (s *setup) budget(listMemory int64) (plan.Budget, error) {
	capped, memory := *s.plan, machineMemory()
	capped.Settings.MemoryLimit = min(capped.Settings.MemoryLimit, params.Bytes(memory))
	budget, err := capped.Budget(s.host(), listMemory)
	if err != nil && capped.Settings != s.plan.Settings {
		err = fmt.Errorf("%w (memory_limit cannot pass the %s that this machine has)", err, humanize.IBytes(uint64(memory)))
	}
	return budget, typed(err)
}

func (s *setup) budgetFor(dataset contract.Dataset, samplerMemory int64) (plan.Budget, error) {
	budget, err := s.budget(dataset.Memory() + samplerMemory)
	if _, blocked := dataset.(order.Blocked); blocked && err != nil {
		return budget, fmt.Errorf("%w (the list includes the source's open blocks, which a lower interleave, shuffle_buffer or group_by_length shrinks)", err)
	}
	if _, fetches := dataset.(contract.Fetcher); fetches {
		budget.SetAsideReadAhead()
	}
	return budget, err
}
