package main

import (
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/mitchellh/go-wordwrap"

	"github.com/stoker-ml/stoker/engine"
)

const (
	// Steps below leastShown of the time are left out.
	leastShown = 0.001
	barWidth   = 20
)

// picture shows where a stretch of a run spent its time, and the verdict, in lines of at most width characters.
func picture(stats engine.Stats, width int) string {
	var text strings.Builder
	if stats.Samples > 0 {
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		writeSteps(table, stats)
		writeStages(table, stats)
		_ = table.Flush() // a Builder takes everything
	}
	var lines strings.Builder
	for line := range strings.Lines(text.String() + wordwrap.WrapString(findings(stats), uint(width))) {
		_, _ = fmt.Fprintf(&lines, "%.*s\n", width, strings.TrimRight(line, " \n"))
	}
	return lines.String()
}

func writeSteps(table *tabwriter.Writer, stats engine.Stats) {
	_, _ = fmt.Fprintln(table, "step\tms/sample\t share\t")
	for i, step := range stats.Steps {
		if share := stats.Share(i); share >= leastShown {
			_, _ = fmt.Fprintf(table, "%s\t%9.4f\t%5.1f%%\t%s\n",
				step.Name, 1e3*step.Seconds/float64(stats.Samples), 100*share, strings.Repeat("#", int(math.Round(barWidth*share))))
		}
	}
}

func writeStages(table *tabwriter.Writer, stats engine.Stats) {
	_, _ = fmt.Fprintln(table, "\nstage\tbusy\twaits for input\twaits for room\tbatches")
	row := func(name string, stage engine.Stage, seconds float64) {
		percent := 100 / max(seconds, 1e-9)
		_, _ = fmt.Fprintf(table, "%s\t%3.0f%%\t%14.0f%%\t%13.0f%%\t%7d\n",
			name, stage.Busy*percent, stage.WaitingForInput*percent, stage.WaitingForRoom*percent, stage.Depth)
	}
	if stats.Settings.ReadAhead > 0 {
		row("read ahead", stats.ReadAhead, stats.ReadAhead.Busy+stats.ReadAhead.WaitingForRoom)
	}
	row("workers", stats.Workers, stats.Workers.Busy+stats.Workers.WaitingForInput+stats.Workers.WaitingForRoom)
	if stats.Settings.Streams > 0 {
		row("device", stats.Device, stats.Seconds)
	}
	row("trainer", stats.Trainer, stats.Seconds)
	_, _ = fmt.Fprintln(table)
}

func findings(stats engine.Stats) string {
	verdict := stats.Verdict()
	if stats.Samples == 0 {
		return verdict.Explanation
	}
	text := fmt.Sprintf("%s samples/s and %s/s read, with %s on %s and prefetch %d.\n", humanize.Comma(int64(stats.Rate())),
		humanize.Bytes(uint64(float64(stats.BytesRead)/stats.Seconds)),
		plural(stats.Settings.Workers, "worker"), plural(stats.Settings.Cores, "core"), stats.Settings.Prefetch)
	return text + fmt.Sprintf("%s Without that limit, expect about %s samples/s.\n%s",
		verdict.Explanation, humanize.Comma(int64(verdict.IfFixed)), verdict.Advice)
}
