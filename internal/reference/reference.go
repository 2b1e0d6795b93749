// Package reference writes the manual of sources and operators from their declarations.
package reference

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stoker-ml/stoker/internal/config"
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/ops"
)

// List names every source and operator, with the first sentence of its description.
func List() string {
	var text strings.Builder
	width := 0
	for _, spec := range ops.All() {
		width = max(width, len(spec.Name))
	}
	for _, sources := range []bool{true, false} {
		text.WriteString(map[bool]string{true: "Sources\n", false: "\nOperators\n"}[sources])
		for _, spec := range ops.All() {
			if summary, _, _ := strings.Cut(spec.Doc, ". "); spec.IsSource() == sources {
				fmt.Fprintf(&text, "  %-*s  %s\n", width, spec.Name, strings.TrimSuffix(summary, "."))
			}
		}
	}
	return text.String()
}

// Describe is the entry of one source or operator, for a terminal.
func Describe(spec *ops.Spec) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n%s\n%s\n", spec.Name, spec.Doc, fields(spec))
	var common any = &config.Wiring{}
	if spec.IsSource() {
		common = &order.Sampling{}
	}
	for _, param := range append(params.Of(spec.New()), params.Of(common)...) {
		if param.Name == "p" && spec.UsualP > 0 {
			param.Required = true
		}
		fmt.Fprintf(&text, "\n  %s: %s", param.Name, param.Accepts())
		if param.Required {
			text.WriteString(" (required)")
		} else if param.Default != "" {
			fmt.Fprintf(&text, " (default %s)", param.Default)
		}
		fmt.Fprintf(&text, "\n      %s\n", param.Doc)
	}
	return text.String()
}

// Markdown is the whole reference page.
func Markdown() string {
	var text strings.Builder
	text.WriteString("# Reference\n\nWritten by `stoker ops --markdown`. Where a list is expected, a single value is a list of one.\n")
	table(&text, "## Settings\n\nThese keys stand at the top level of a pipeline.", &config.Settings{})
	for _, sources := range []bool{true, false} {
		if sources {
			table(&text, "## Sources\n\nEvery source takes these keys.", &order.Sampling{})
		} else {
			table(&text, "## Operators\n\nEvery step takes these keys.", &config.Wiring{})
		}
		for _, spec := range ops.All() {
			if spec.IsSource() == sources {
				table(&text, strings.TrimSpace(fmt.Sprintf("### %s\n\n%s %s", spec.Name, spec.Doc, fields(spec))), spec.New())
			}
		}
	}
	return text.String()
}

func table(text *strings.Builder, heading string, target any) {
	fmt.Fprintf(text, "\n%s\n", heading)
	for i, param := range params.Of(target) {
		if i == 0 {
			text.WriteString("\n| key | takes | default | meaning |\n|---|---|---|---|\n")
		}
		if param.Required {
			param.Default = "required"
		}
		fmt.Fprintf(text, "| `%s` | %s | %s | %s |\n", param.Name, param.Accepts(), param.Default, param.Doc)
	}
}

func fields(spec *ops.Spec) string {
	var names []string
	if source, isSource := spec.New().(contract.Source); isSource {
		return sourceFields(source)
	}
	for _, kind := range spec.Takes {
		names = append(names, string(kind))
	}
	if names == nil {
		return ""
	}
	sentence := "Takes " + strings.Join(names, " or ") + "."
	if spec.In != "" {
		sentence += fmt.Sprintf(" By default it reads %s.", spec.In)
	}
	if spec.Out != "" {
		sentence += fmt.Sprintf(" By default it writes %s.", spec.Out)
	}
	if spec.UsualP > 0 {
		sentence += fmt.Sprintf(" It needs p; torchvision's default is %v.", spec.UsualP)
	}
	return sentence
}

// sourceFields is empty for a source whose fields all depend on the pipeline.
func sourceFields(source contract.Source) string {
	var names []string
	for _, field := range source.Fields() {
		names = append(names, fmt.Sprintf("%s (%s)", field.Name, field.Kind))
	}
	keys := params.Of(source)
	switch declared := slices.IndexFunc(keys, func(key params.Param) bool { return key.Name == "fields" }); {
	case names == nil, declared >= 0 && keys[declared].Required:
		return ""
	case declared >= 0:
		return "Its default fields: " + strings.Join(names, ", ") + "."
	}
	return "Its fields: " + strings.Join(names, ", ") + "."
}
