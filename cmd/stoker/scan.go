package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/stoker-ml/stoker/engine"
)

func scanCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "scan PIPELINE", Short: "Read everything, list every bad sample and store the seek indexes", Args: cobra.ExactArgs(1),
		Long: "Read everything and store the seek indexes. Each bad sample is a line on standard output:\nits key, class, step and what is wrong, separated by tabs.",
	}
	flags := addPipelineFlags(command).withSettings()
	command.RunE = func(_ *cobra.Command, args []string) error {
		pipeline, err := flags.load(args[0])
		if err != nil {
			return err
		}
		screen, start := &screen{}, time.Now()
		defer screen.hideBar()
		result, err := pipeline.Scan(command.Context(), func(progress engine.ScanProgress, bad *engine.SampleError) {
			if bad != nil {
				screen.hideBar()
				fmt.Printf("%s\t%s\t%s\t%s\n", printable(bad.Key), bad.Class, bad.Step, printable(bad.Detail))
			}
			if progress.Read == 1 || bad != nil {
				screen.showBar("scan", progress.Read-1, progress.Total, "samples", func() string { return "" })
			}
			screen.advance()
		}, flags.options(screen)...)
		if err != nil {
			return err
		}
		screen.hideBar()
		if result.Indexed > 0 {
			screen.printf("stoker: stored the seek indexes of %s in %s\n", plural(result.Indexed, "image"), result.IndexPath)
		}
		if result.Bad > 0 {
			return &engine.Error{Reason: engine.BadSample, Err: fmt.Errorf("%d of %s bad", result.Bad, plural(result.Total, "sample"))}
		}
		screen.printf("stoker: %s: %s in %.2f s, none bad\n", engine.Completed, plural(result.Total, "sample"), time.Since(start).Seconds())
		return nil
	}
	return command
}
