package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stoker-ml/stoker/engine"
	_ "github.com/stoker-ml/stoker/gpu/nvml" // for each GPU's health and the CPUs near it
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Check this machine's CPU, limits, driver and GPUs", Args: cobra.NoArgs,
		Long: "Check this machine's CPU, limits, driver and GPUs.\nIt fails only if something is present and does not work, so a machine without a GPU passes.",
		RunE: func(*cobra.Command, []string) error {
			var causes []string
			for finding := range engine.Diagnose() {
				verdict := "ok"
				if finding.Failed {
					verdict, causes = "FAILED", append(causes, finding.Subject+": "+finding.Detail)
				}
				if err := printf("%-7s %-14s %s\n", verdict, finding.Subject, finding.Detail); err != nil {
					return err
				}
			}
			if causes != nil {
				return &engine.Error{Reason: engine.CheckFailed, Err: errors.New(strings.Join(causes, "; "))}
			}
			return nil
		},
	}
}
