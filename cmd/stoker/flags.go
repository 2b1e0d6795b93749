package main

import (
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/pipelines"
)

// settingFlags override the pipeline's top-level keys of the same names.
var settingFlags = []struct{ name, usage string }{
	{"batch-size", "`N` samples in a batch, on each rank"},
	{"seed", "the `N` that decides the order and every random draw"},
	{"workers", "`N` threads that read, decode and augment"},
	{"prefetch", "`N` batches prepared ahead"},
	{"device", "the `DEVICE` for batches: auto, cpu, cuda or cuda:N"},
	{"on-error", "the `RULE` for a bad sample: fail or skip"},
	{"max-skips", "the `N` samples that a rank may skip in an epoch"},
	{"last-batch", "the `RULE` for an epoch's remainder: partial, drop, pad or uneven"},
	{"memory-limit", "the `SIZE` that bounds buffers, queues and caches, such as 2GiB"},
	{"seek-index", "a `BOOL`: false neither learns nor uses seek indexes"},
	{"fuse", "a `BOOL`: false decodes whole images and runs each step alone"},
}

// pipelineFlags are the flags of every command that takes a pipeline.
type pipelineFlags struct {
	command *cobra.Command
	sets    []string
}

func addPipelineFlags(command *cobra.Command) *pipelineFlags {
	f := &pipelineFlags{command: command}
	command.Flags().StringArrayVar(&f.sets, "set", nil, "override one of the pipeline's params, such as data, as `NAME=VALUE`; repeatable")
	return f
}

func (f *pipelineFlags) withSettings() *pipelineFlags {
	for _, flag := range settingFlags {
		f.command.Flags().String(flag.name, "", flag.usage)
	}
	return f
}

func (f *pipelineFlags) load(path string) (*engine.Pipeline, error) {
	var params []engine.Param
	for _, set := range f.sets {
		name, value, paired := strings.Cut(set, "=")
		if !paired {
			return nil, wrongCall("--set %s has no value; write --set NAME=VALUE", set)
		}
		params = append(params, engine.Set(name, value))
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() && !slices.Contains(pipelines.Names(), path) {
		return nil, wrongCall("%s is a folder, not a pipeline; for images, try %s imagenet-train --set data=%[1]s", path, f.command.CommandPath())
	}
	pipeline, err := engine.Load(path, params...)
	return pipeline, f.suggestSetting(err)
}

// suggestSetting names the flag for a setting that was given as if it were a parameter.
func (f *pipelineFlags) suggestSetting(err error) error {
	for _, setting := range settingFlags {
		key := strings.ReplaceAll(setting.name, "-", "_")
		if err != nil && f.command.Flags().Lookup(setting.name) != nil && strings.Contains(err.Error(), `no parameter "`+key+`" to set`) {
			return wrongCall("%s is a setting, not one of the pipeline's params; write --%s VALUE", key, setting.name)
		}
	}
	return err
}

func (f *pipelineFlags) options(screen *screen) []engine.Option {
	options := []engine.Option{engine.Logger(slog.New(noteHandler{screen}))}
	for _, setting := range settingFlags {
		if flag := f.command.Flags().Lookup(setting.name); flag != nil && flag.Changed {
			options = append(options, engine.Setting(strings.ReplaceAll(setting.name, "-", "_"), flag.Value))
		}
	}
	return options
}

func shippedNames() string { return strings.Join(pipelines.Names(), ", ") }
