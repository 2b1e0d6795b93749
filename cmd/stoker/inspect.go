package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/internal/diag"
	"github.com/stoker-ml/stoker/internal/reference"
	"github.com/stoker-ml/stoker/ops"
	"github.com/stoker-ml/stoker/pipelines"
)

func checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "check PIPELINE...", Short: "Report every mistake in pipelines, without reading data", Args: cobra.MinimumNArgs(1),
	}
	flags := addPipelineFlags(command)
	command.RunE = func(_ *cobra.Command, paths []string) error {
		var all engine.Problems
		for _, path := range paths {
			pipeline, err := flags.loadWithoutData(path)
			if err == nil {
				err = pipeline.Check()
			}
			if problems, listed := errors.AsType[engine.Problems](err); listed {
				all = append(all, problems...)
			} else if err != nil {
				all = append(all, diag.Problem{File: path, Message: err.Error()})
			} else if err := printf("%s: ok\n", path); err != nil {
				return err
			}
		}
		if all != nil {
			return &engine.Error{Reason: engine.InvalidPipeline, Err: all}
		}
		return nil
	}
	return command
}

// loadWithoutData loads a pipeline for a command that reads no data, so a shipped one need not be told where it is.
func (f *pipelineFlags) loadWithoutData(path string) (*engine.Pipeline, error) {
	own := *f
	if _, shipped := pipelines.Text(path); shipped {
		own.sets = append([]string{"data=."}, f.sets...)
	}
	return own.load(path)
}

func explainCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "explain PIPELINE", Short: "Print the plan: shapes, fused steps, placement and memory", Args: cobra.ExactArgs(1),
	}
	flags := addPipelineFlags(command).withSettings()
	mermaid := command.Flags().Bool("mermaid", false, "print a Mermaid flowchart")
	command.RunE = func(_ *cobra.Command, args []string) error {
		pipeline, err := flags.loadWithoutData(args[0])
		if err != nil {
			return err
		}
		explain := pipeline.Explain
		if *mermaid {
			explain = pipeline.Mermaid
		}
		text, err := explain(flags.options(&screen{})...)
		return cmp.Or(err, printf("%s", text))
	}
	return command
}

func classesCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "classes PIPELINE", Short: "Print the class names in label order, for classes_file", Args: cobra.ExactArgs(1),
	}
	flags := addPipelineFlags(command)
	command.RunE = func(_ *cobra.Command, args []string) error {
		pipeline, err := flags.load(args[0])
		if err != nil {
			return err
		}
		loader, err := pipeline.Open(command.Context(), append(flags.options(&screen{}),
			engine.Device("cpu"), engine.Setting("batch_size", 1), engine.Setting("shard", false))...)
		if err != nil {
			return err
		}
		if len(loader.Classes()) == 0 {
			return cmp.Or(wrongCall("the source of %s has no class names", args[0]), loader.Close())
		}
		for _, name := range loader.Classes() {
			err = cmp.Or(err, printf("%s\n", printable(name)))
		}
		return cmp.Or(err, loader.Close())
	}
	return command
}

func opsCommand() *cobra.Command {
	command := &cobra.Command{Use: "ops [OP]", Short: "List the sources and operators, or describe one", Args: cobra.MaximumNArgs(1)}
	markdown := command.Flags().Bool("markdown", false, "print the whole reference page")
	schema := command.Flags().Bool("schema", false, "print the JSON Schema of pipeline files, for editors")
	command.RunE = func(_ *cobra.Command, args []string) error {
		switch {
		case *schema:
			encoded, err := reference.JSONSchema()
			return cmp.Or(err, printf("%s\n", encoded))
		case *markdown:
			return printf("%s", reference.Markdown())
		case len(args) == 0:
			return printf("%s", reference.List())
		case ops.Find(args[0]) != nil:
			return printf("%s", reference.Describe(ops.Find(args[0])))
		default:
			var names []string
			for _, spec := range ops.All() {
				names = append(names, spec.Name)
			}
			return wrongCall("there is no source or operator %q; %s", args[0], diag.SuggestOperator(args[0], names))
		}
	}
	return command
}
