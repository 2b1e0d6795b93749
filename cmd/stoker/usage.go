package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/stoker-ml/stoker/internal/diag"
)

// explainWrongCalls has each command say what it wanted, when its flags or arguments are wrong.
func explainWrongCalls(root *cobra.Command) {
	root.SetFlagErrorFunc(suggestFlag)
	for _, command := range root.Commands() {
		counted := command.Args
		command.Args = func(command *cobra.Command, args []string) error {
			if counted(command, args) == nil {
				return nil
			}
			usage := "the call is stoker " + command.Use
			if len(args) == 0 {
				return errors.New("an argument is missing: " + usage)
			}
			if command.Flags().Lookup("set") != nil {
				usage += ", and a path to data goes in --set data=PATH"
			}
			return fmt.Errorf("%q is one argument too many: %s", args[len(args)-1], usage)
		}
	}
}

func suggestFlag(command *cobra.Command, err error) error {
	unknown, is := errors.AsType[*pflag.NotExistError](err)
	if !is || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	name := unknown.GetSpecifiedName()
	if nearest := diag.Nearest(name, names); nearest != "" {
		return fmt.Errorf("%w (did you mean --%s?)", err, nearest)
	}
	if command.Flags().Lookup("set") != nil {
		return fmt.Errorf("%w (for one of the pipeline's params, write --set %s=VALUE)", err, strings.ReplaceAll(name, "-", "_"))
	}
	return err
}
