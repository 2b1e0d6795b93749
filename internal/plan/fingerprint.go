package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/ops"
)

// Canonical spells out how each output is computed, leaving out whatever cannot change a byte.
// Saved states hold its hash, so its form must stay as it is.
func (p *Plan) Canonical() string {
	var lines []string
	for _, output := range p.Outputs {
		lines = append(lines, output.Name+" = "+output.canonical())
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func (v *Value) canonical() string {
	if v.Step == nil {
		return v.Name
	}
	if _, caches := v.Step.Operator.(*ops.Cache); caches {
		return v.Input.canonical()
	}
	arguments := append([]string{v.Input.canonical()}, slices.Sorted(slices.Values(params.Changed(v.Step.Operator)))...)
	if v.Step.Draws() {
		arguments = append(arguments, fmt.Sprintf("p=%v", v.Step.P), fmt.Sprintf("stream=%d", v.Step.Ordinal))
	}
	return fmt.Sprintf("%s(%s)", v.Step.Spec.Name, strings.Join(arguments, ", "))
}
