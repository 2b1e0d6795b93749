package plan

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/random"
	"github.com/stoker-ml/stoker/internal/tensor"
	"github.com/stoker-ml/stoker/ops"
)

// typicalSize stands in for a real image when steps are rehearsed to see which of them fuse.
var typicalSize = image.Pt(4000, 3000)

// placement says where a value is computed, and in which pass over its pixels.
type placement struct {
	device, work string
}

// rehearse describes a typical sample, with every step applied, and returns each value's placement.
func (p *Plan) rehearse(device string) map[*Value]placement {
	placements, recipes := map[*Value]placement{}, map[*Value]*primitive.Recipe{}
	for _, step := range p.Steps {
		for _, value := range step.Writes {
			recipe := new(primitive.Recipe)
			recipes[value] = recipe
			switch operator := step.Operator.(type) {
			case ops.Decoder:
				recipe.Begin(typicalSize, value.Kind == tensor.MaskKind, p.Settings.Fuse)
				placements[value] = placement{"cpu", map[bool]string{true: "only the window in use", false: "the whole image"}[p.Settings.Fuse]}
				continue
			case *ops.Cache:
				recipe.Begin(recipes[value.Input].Size(), value.Kind == tensor.MaskKind, p.Settings.Fuse)
				placements[value] = placement{"cpu", "kept in memory"}
				for before := value.Input; before.Step != nil; before = before.Input {
					placements[before] = placement{"cpu", placements[before].work}
				}
				continue
			case ops.Transform:
				recipe.Continue(recipes[value.Input])
				_ = operator.Describe(recipe, new(random.Stream)) // a typical image may be too small, which changes no pass
			default:
				recipe.Continue(recipes[value.Input])
			}
			placements[value] = placement{device, fmt.Sprintf("pass %d", len(recipe.Passes))}
		}
	}
	return placements
}

// Explain lays out the plan as text.
func (p *Plan) Explain(device string, budget Budget) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(cells ...string) { _, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) }
	row("STEP", "READS", "WRITES", "ON", "WORK")
	for _, value := range p.Values[:len(p.Source.Fields())] {
		row(p.SourceName, "", value.label(), "cpu", "read")
	}
	placements := p.rehearse(device)
	for _, step := range p.Steps {
		for _, value := range step.Writes {
			row(step.label(), value.Input.Name, value.label(), placements[value].device, placements[value].work)
		}
	}
	_ = table.Flush() // a strings.Builder does not fail
	text.WriteString("\nSteps with the same pass number are fused into one pass over the pixels.\n\n")
	for _, output := range p.Outputs {
		row("output", output.Name, string(output.DType)+" "+append(tensor.Shape{p.Settings.BatchSize}, output.Shape...).String()+" on "+device)
	}
	_ = table.Flush()
	batch := "a size that depends on the data"
	if sample := p.SampleBytes(); sample != tensor.Varies {
		batch = bytes(int64(sample) * int64(p.Settings.BatchSize))
	}
	fmt.Fprintf(&text, "\n%d workers prefetch up to %d batches of %s.\n", budget.Workers, budget.Prefetch, batch)
	fmt.Fprintf(&text, "Of a memory limit of %s, batches may take %s, each worker %s, larger samples %s and caches %s.\n",
		bytes(budget.Limit), bytes(budget.Batches), bytes(budget.PerWorker), bytes(budget.LargeSamples), bytes(budget.Caches))
	return text.String()
}

// Mermaid draws the plan as a Mermaid flowchart.
func (p *Plan) Mermaid(device string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "flowchart TD\n  source[(%s)]\n  batch([batch on %s])\n", p.SourceName, strings.ReplaceAll(device, ":", " "))
	node := func(value *Value) string {
		if value.Step == nil {
			return "source"
		}
		return fmt.Sprintf("step%d", slices.Index(p.Steps, value.Step))
	}
	placements := p.rehearse(device)
	for _, step := range p.Steps {
		place := placements[step.Writes[0]]
		fmt.Fprintf(&text, "  %s[\"%s<br>%s, %s\"]\n", node(step.Writes[0]), step.label(), place.device, place.work)
		for _, value := range step.Writes {
			fmt.Fprintf(&text, "  %s -->|\"%s\"| %s\n", node(value.Input), value.Input.label(), node(value))
		}
	}
	for _, output := range p.Outputs {
		fmt.Fprintf(&text, "  %s -->|\"%s\"| batch\n", node(output.Value), output.label())
	}
	return text.String()
}

func (v *Value) label() string { return v.Name + ": " + v.String() }

func (s *Step) label() string {
	if s.P < 1 {
		return fmt.Sprintf("%s (p %v)", s.Spec.Name, s.P)
	}
	return s.Spec.Name
}
