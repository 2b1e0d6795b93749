package main

import (
	"cmp"
	"context"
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
		ctx, stop := context.WithCancel(command.Context())
		defer stop()
		var unlisted error
		result, err := pipeline.Scan(ctx, func(progress engine.ScanProgress, bad *engine.SampleError) {
			if bad != nil && unlisted == nil {
				screen.hideBar()
				if unlisted = printf("%s\t%s\t%s\t%s\n", printable(bad.Key), bad.Class, bad.Step, printable(bad.Detail)); unlisted != nil {
					stop()
				}
			}
			if progress.Read == 1 || bad != nil {
				screen.showBar("scan", progress.Read-1, progress.Total, "samples", func() string { return "" })
			}
			screen.advance()
		}, flags.options(screen)...)
		if err = cmp.Or(unlisted, err); err != nil {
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
