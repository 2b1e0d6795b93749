package main

import (
	"image/png"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stoker-ml/stoker/internal/atomicfile"
)

func previewCommand() *cobra.Command {
	command := &cobra.Command{Use: "preview PIPELINE", Short: "Draw what the model will see", Args: cobra.ExactArgs(1)}
	flags := addPipelineFlags(command).withSettings()
	path := command.Flags().StringP("output", "o", "preview.png", "the PNG `FILE` to write")
	count := command.Flags().IntP("count", "n", 18, "`N` samples to draw")
	command.RunE = func(_ *cobra.Command, args []string) error {
		if !strings.EqualFold(filepath.Ext(*path), ".png") {
			return wrongCall("the sheet is a PNG file, so %s must end in .png", *path)
		}
		pipeline, err := flags.load(args[0])
		if err != nil {
			return err
		}
		screen := &screen{}
		sheet, err := pipeline.Preview(command.Context(), *count, flags.options(screen)...)
		if err != nil {
			return err
		}
		if err := atomicfile.Replace(*path, func(file io.Writer) error { return png.Encode(file, sheet) }); err != nil {
			return cannotWrite(*path, err)
		}
		screen.printf("stoker: wrote %s\n", *path)
		return nil
	}
	return command
}
