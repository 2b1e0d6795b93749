package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/stoker-ml/stoker/internal/simcuda"
)

// TestScripts runs the files in testdata/script. There, "exits N ARGS..." calls stoker and requires that status.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("TESTDATA", repository(t, "testdata"))
			env.Setenv("CUDA_VISIBLE_DEVICES", "") // so that a machine with a GPU behaves as one without
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(script *testscript.TestScript, _ bool, args []string) {
				err := script.Exec("stoker", args[1:]...)
				if exit, exited := errors.AsType[*exec.ExitError](err); !exited || strconv.Itoa(exit.ExitCode()) != args[0] {
					script.Fatalf("got %v, want exit status %s", err, args[0])
				}
			},
		},
	})
}

func TestAutoPrefersTheGPU(t *testing.T) {
	t.Parallel()
	command := stokerCommand(t, "run", repository(t, "pipelines", "cifar10.yaml"))
	command.Env = append(os.Environ(), simcuda.Env(t)...)
	if said := succeed(t, command).stderr; !strings.HasSuffix(said, "on cuda:0\n") || strings.Contains(said, "CPU") {
		t.Error(said)
	}
}
