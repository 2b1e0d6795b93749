package plan

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"
	"text/tabwriter"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/random"
	"github.com/stoker-ml/stoker/internal/scene"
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
	for _, value := range p.Values {
		recipe, place := new(primitive.Recipe), placement{"cpu", ""}
		switch {
		case value.Role == Stacked:
			place = placement{placements[value.Views[0]].device, "stacks the views"}
		case value.Spectral():
			place.device = device
		case !value.Rendered():
		case value.Role == Chosen:
			recipe.Continue(recipes[value.Choices[0]])
			place = placement{device, "picks a choice"}
		case value.Role == Followed:
			recipe.Continue(recipes[value.Leader])
			place = placements[value.Leader]
		case value.Role == Transformed, value.Role == Converted:
			recipe.Continue(recipes[value.Input])
			if value.Role == Converted {
				recipe.Converted()
			} else {
				recipe = value.Step.longestRecipe(recipe)
			}
			place = placement{device, fmt.Sprintf("pass %d", len(recipe.Passes))}
			if first := len(recipes[value.Input].Passes) + 1; first < len(recipe.Passes) {
				place.work = fmt.Sprintf("passes %d to %d", first, len(recipe.Passes))
			}
			if least, _ := primitive.CPUShare(recipe.Passes); least == len(recipe.Passes) && value.Role == Transformed {
				place.device = "cpu"
			}
		default:
			recipe.Begin(typicalSize, value.Kind == tensor.MaskKind, p.Settings.Fuse)
			place.work = map[Role]string{Decoded: "only the window in use", Cached: "kept in memory"}[value.Role]
			if value.Role == Decoded && !p.Settings.Fuse {
				place.work = "the whole image"
			}
		}
		if place.device == "cpu" && value.Role != Observed && value.Role != Followed {
			for before := value.Input; before != nil; before = before.Input {
				placements[before] = placement{"cpu", placements[before].work}
			}
		}
		placements[value], recipes[value] = place, recipe
	}
	return placements
}

// longestRecipe tries several draws, since some leave an image alone, and returns the one with the most passes.
func (s *Step) longestRecipe(before *primitive.Recipe) (longest *primitive.Recipe) {
	const draws = 16
	for draw := range draws {
		var img scene.Image
		recipe, stream := new(primitive.Recipe), new(random.Stream).Fork(draw)
		recipe.Continue(before)
		scene.Begin(&img, recipe)
		recipe.Pin(s.Place(), func() {
			_ = s.Operator.(ops.Transform).Describe(&img, &stream) // a failure adds no pass
		})
		if longest == nil || len(recipe.Passes) > len(longest.Passes) {
			longest = recipe
		}
	}
	return longest
}

// laterViews is the values of each view but the first, which would only repeat it.
func (p *Plan) laterViews() map[*Value]bool {
	type place struct {
		step  *yaml.Node
		name  string
		stack bool
	}
	later, seen := map[*Value]bool{}, map[place]bool{}
	for _, value := range p.Values {
		if value.Step != nil {
			at := place{value.Step.Node, value.Name, value.Role == Stacked}
			later[value], seen[at] = seen[at], true
		}
	}
	return later
}

// reads is the value that a plan shows this one as coming from.
func (v *Value) reads() *Value { return v.sources()[0] }

// Explain lays out the plan as text.
func (p *Plan) Explain(device string, budget Budget) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(cells ...string) { _, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) }
	row("STEP", "READS", "WRITES", "ON", "WORK")
	for _, value := range p.Values[:len(p.Source.Fields())] {
		row(p.SourceName, "", value.label(), "cpu", "read")
	}
	placements, laterViews := p.rehearse(device), p.laterViews()
	for _, step := range p.Steps {
		for _, value := range step.Writes {
			if !laterViews[value] {
				row(step.label(), value.reads().Name, value.label(), placements[value].device, placements[value].work)
			}
		}
	}
	var batchRows func([]*BatchStep)
	batchRows = func(steps []*BatchStep) {
		for _, step := range steps {
			if step.image != nil {
				row(step.label(), step.image.Name+", "+step.labels.Name, "the same, in place", device, "on each batch")
			}
			batchRows(slices.Concat(step.Choices...))
		}
	}
	batchRows(p.BatchSteps)
	_ = table.Flush() // a strings.Builder does not fail
	if slices.ContainsFunc(p.Values, (*Value).Rendered) {
		text.WriteString("\nSteps with the same pass number are fused into one pass over the pixels. Random steps may need fewer passes.\n" + explainPlacement(device))
	}
	text.WriteString("\n")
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
			for _, source := range slices.Concat([]*Value{value.Input}, value.Choices, value.Views) {
				if source != nil {
					fmt.Fprintf(&text, "  %s -->|\"%s\"| %s\n", node(source), source.label(), node(value))
				}
			}
		}
	}
	for _, output := range p.Outputs {
		fmt.Fprintf(&text, "  %s -->|\"%s\"| batch\n", node(cmp.Or(output.Measured, output.Value)), output.label())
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
