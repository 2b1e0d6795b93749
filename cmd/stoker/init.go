package main

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/atomicfile"
	"github.com/stoker-ml/stoker/pipelines"
)

var (
	nameLine = regexp.MustCompile(`(?m)^name: .*\n`)
	dataLine = regexp.MustCompile(`(?m)^  data: \.\./testdata/\w+(\S*).*$`)
)

func initCommand() *cobra.Command {
	command := &cobra.Command{Use: "init NAME", Short: "Write NAME.yaml, a pipeline to start from", Args: cobra.ExactArgs(1)}
	from := command.Flags().String("from", "", "the shipped `PIPELINE` to copy; by default NAME if that is one, or else imagenet-train")
	command.Long = command.Short + ".\nIt is a copy of one of these: " + shippedNames() + "."
	command.RunE = func(_ *cobra.Command, args []string) error {
		path := args[0]
		if suffix := strings.ToLower(filepath.Ext(path)); suffix != ".yaml" && suffix != ".yml" {
			path += ".yaml"
		}
		name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		original := cmp.Or(*from, "imagenet-train")
		if *from == "" && slices.Contains(pipelines.Names(), name) {
			original = name
		}
		text, exists := pipelines.Text(original)
		if !exists {
			return wrongCall("no shipped pipeline is named %q; choose from %s", *from, shippedNames())
		}
		named, err := yaml.Marshal(map[string]string{"name": strings.ReplaceAll(name, "$", "$$")})
		if err != nil {
			return err
		}
		text = nameLine.ReplaceAllLiteralString(text, string(named))
		text = dataLine.ReplaceAllString(text, "  data: data$1  # relative to this file; --set data=PATH overrides it")
		err = atomicfile.Create(path, func(file io.Writer) error {
			_, err := io.WriteString(file, text)
			return err
		})
		if errors.Is(err, fs.ErrExist) {
			return wrongCall("%s already exists", path)
		} else if err != nil {
			return cannotWrite(path, err)
		}
		return printf("Wrote %s, a copy of %s. Run it with: stoker run %[1]s --set data=PATH\n", path, original)
	}
	return command
}
