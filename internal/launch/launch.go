// Package launch learns from a launcher's environment variables which of a job's processes this one is.
package launch

import (
	"os"
	"regexp"
	"strconv"

	"github.com/stoker-ml/stoker/internal/fault"
)

// Process is this process's place in a job.
type Process struct {
	Rank, WorldSize           int
	LocalRank, LocalWorldSize int
	// Launcher names where the figures came from, and is empty for a lone process.
	Launcher string
	// SharesCores is true if the host's ranks all see the same cores. Slurm and Open MPI give each its own.
	SharesCores bool
}

// The innermost launcher comes first: torchrun may run under mpirun, and both under Slurm.
// SLURM_NTASKS is also set for the lone process of a batch script, whereas SLURM_STEP_NUM_TASKS is only set by srun.
var launchers = []struct{ name, rank, worldSize, localRank, localWorldSize string }{
	{"torchrun", "RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE"},
	{"Open MPI", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
	{"Slurm", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", ""},
}

// Detect reads the environment.
func Detect() (Process, error) {
	for _, launcher := range launchers {
		interactiveShell := launcher.name == "Slurm" && os.Getenv("SLURM_PTY_PORT") != ""
		if os.Getenv(launcher.rank) == "" || os.Getenv(launcher.worldSize) == "" || interactiveShell {
			continue
		}
		process := Process{Launcher: launcher.name, SharesCores: launcher.name == "torchrun", LocalWorldSize: slurmTasksHere()}
		for variable, target := range map[string]*int{
			launcher.rank: &process.Rank, launcher.worldSize: &process.WorldSize,
			launcher.localRank: &process.LocalRank, launcher.localWorldSize: &process.LocalWorldSize,
		} {
			if text := os.Getenv(variable); text != "" {
				number, err := strconv.ParseUint(text, 10, 24)
				if err != nil {
					return Process{}, fault.Errorf(fault.InvalidPipeline, "the environment variable %s is %q, which is not a count", variable, text)
				}
				*target = int(number)
			}
		}
		process.LocalWorldSize = max(process.LocalWorldSize, process.LocalRank+1)
		return process, nil
	}
	return Process{WorldSize: 1, LocalWorldSize: 1}, nil
}

var slurmTaskCounts = regexp.MustCompile(`(\d+)(?:\(x(\d+)\))?`)

// slurmTasksHere picks this node's entry from a list such as "4(x2),3". It is 0 outside Slurm.
func slurmTasksHere() int {
	node, _ := strconv.Atoi(os.Getenv("SLURM_NODEID"))
	for _, entry := range slurmTaskCounts.FindAllStringSubmatch(os.Getenv("SLURM_STEP_TASKS_PER_NODE"), -1) {
		tasks, _ := strconv.Atoi(entry[1])
		nodes, _ := strconv.Atoi(entry[2])
		if node -= max(nodes, 1); node < 0 {
			return tasks
		}
	}
	return 0
}
