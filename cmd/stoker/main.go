// Stoker runs, checks and explains data-loading pipelines.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/stoker-ml/stoker/engine"
)

var exitStatuses = map[engine.Reason]int{
	engine.Completed:         0,
	engine.Internal:          1,
	engine.InvalidPipeline:   2,
	engine.SourceUnavailable: 3,
	engine.BadSample:         4,
	engine.TooManyBadSamples: 5,
	engine.OutOfMemory:       6,
	engine.DeviceLost:        7,
	engine.CheckFailed:       8,
	engine.WriteFailed:       9,
	engine.Interrupted:       130,
}

//go:generate sh -c "go run . ops --markdown >../../docs/reference.md"

func main() {
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is then an error, and the checkpoint is still saved
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A later signal kills at once. Not one that follows straight away, since timeout and launchers send theirs twice.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	err := execute(ctx)
	if problems, listed := errors.AsType[engine.Problems](err); listed {
		fmt.Fprintf(os.Stderr, "%v\n\nstoker: %s: %s\n", problems, engine.InvalidPipeline, plural(len(problems), "problem"))
	} else if err != nil {
		fmt.Fprintf(os.Stderr, "stoker: %s: %s\n", engine.ReasonOf(err), lastLine(err))
	}
	os.Exit(exitStatuses[engine.ReasonOf(err)])
}

const example = `  stoker run imagenet-train --set data=FOLDER
  stoker init train --from imagenet-randaug
  stoker check train.yaml
  stoker preview train.yaml --set data=FOLDER`

func execute(ctx context.Context) error {
	root := &cobra.Command{
		Use:           "stoker",
		Short:         "Stoker reads, decodes and augments training data, fast and reproducibly",
		Long:          "Stoker reads, decodes and augments training data, fast and reproducibly.\nPIPELINE is a YAML file, or the name of a shipped pipeline: " + shippedNames() + ".",
		Example:       example,
		Version:       version(),
		SilenceErrors: true, SilenceUsage: true,
	}
	root.AddCommand(runCommand(), checkCommand(), explainCommand(), previewCommand(), benchCommand(), scanCommand(), classesCommand(), opsCommand(), initCommand(), doctorCommand())
	explainWrongCalls(root)
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		return wrongCall("%s; see %s --help", strings.Join(strings.Fields(err.Error()), " "), command.CommandPath())
	}
	return err
}

func wrongCall(format string, args ...any) error {
	return &engine.Error{Reason: engine.InvalidPipeline, Err: fmt.Errorf(format, args...)}
}
