package launch

import (
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/internal/fault"
)

func TestDetect(t *testing.T) {
	const (
		torchrun = " RANK=5 WORLD_SIZE=8 LOCAL_RANK=1 LOCAL_WORLD_SIZE=4"
		mpirun   = " OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=6 OMPI_COMM_WORLD_LOCAL_RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=3"
		sbatch   = " SLURM_NTASKS=11 SLURM_PROCID=0 SLURM_LOCALID=0 SLURM_NODEID=0"
		srun     = sbatch + " SLURM_STEP_NUM_TASKS=11 SLURM_STEP_TASKS_PER_NODE=4(x2),3"
	)
	alone := Process{WorldSize: 1, LocalWorldSize: 1}
	for name, test := range map[string]struct {
		environment string
		want        Process
	}{
		"no launcher":           {"", alone},
		"a stray variable":      {"RANK=3", alone},
		"a batch script":        {sbatch, alone},
		"an interactive shell":  {srun + " SLURM_PTY_PORT=40000", alone},
		"torchrun":              {torchrun, Process{5, 8, 1, 4, "torchrun", true}},
		"torchrun under srun":   {srun + torchrun, Process{5, 8, 1, 4, "torchrun", true}},
		"mpirun under Slurm":    {srun + mpirun, Process{3, 6, 0, 3, "Open MPI", false}},
		"srun, the second node": {srun + " SLURM_PROCID=6 SLURM_LOCALID=2 SLURM_NODEID=1", Process{6, 11, 2, 4, "Slurm", false}},
		"srun, the last node":   {srun + " SLURM_PROCID=8 SLURM_NODEID=2", Process{8, 11, 0, 3, "Slurm", false}},
		"only the global pair":  {"RANK=1 WORLD_SIZE=2", Process{1, 2, 0, 1, "torchrun", true}},
	} {
		t.Run(name, func(t *testing.T) {
			for entry := range strings.FieldsSeq(test.environment) {
				variable, value, _ := strings.Cut(entry, "=")
				t.Setenv(variable, value)
			}
			if got, err := Detect(); err != nil || got != test.want {
				t.Errorf("got %+v and %v, want %+v", got, err, test.want)
			}
		})
	}
}

func TestAWrongVariableIsNamed(t *testing.T) {
	t.Setenv("RANK", "0")
	t.Setenv("WORLD_SIZE", "two")
	if _, err := Detect(); fault.ReasonOf(err) != fault.InvalidPipeline || !strings.Contains(err.Error(), "WORLD_SIZE") {
		t.Errorf("got %v", err)
	}
}
