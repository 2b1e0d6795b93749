package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/params"
)

// maxSpelling is the length past which an expression is replaced by its hash, since branches repeat their inputs.
const maxSpelling = 1024

// Fingerprint identifies how the outputs are computed.
func (p *Plan) Fingerprint() uint64 { return p.fingerprint() }

// canonical spells out how each output is computed, leaving out whatever cannot change a byte.
// Saved states hold its hash, so its form must stay as it is.
func (p *Plan) canonical() string {
	spelt := speller{}
	lines := params.Deciding(p.Source)
	for _, output := range p.Outputs {
		lines = append(lines, output.Name+" = "+spelt.value(output.Value))
	}
	for _, text := range p.Texts {
		lines = append(lines, text.Name+" = "+spelt.value(text))
	}
	slices.Sort(lines)
	return strings.Join(append(lines, spellBatchSteps(p.BatchSteps)...), "\n")
}

type speller map[*Value]string

func (s speller) value(v *Value) string {
	if spelling, known := s[v]; known {
		return spelling
	}
	var inputs []string
	for _, source := range v.sources() {
		inputs = append(inputs, s.value(source))
	}
	switch v.Role {
	case Read:
		s[v] = v.Name
	case Cached:
		s[v] = inputs[0]
	case Followed, Stacked:
		s[v] = "[" + strings.Join(inputs, ", ") + "]"
	default:
		s[v] = v.Step.spell(inputs)
	}
	if len(s[v]) > maxSpelling {
		s[v] = fmt.Sprintf("%x", xxh3.HashString(s[v]))
	}
	return s[v]
}

func (s *Step) spell(inputs []string) string {
	changed := slices.Sorted(slices.Values(params.Changed(s.Operator)))
	if choice, chooses := s.Operator.(contract.Chooser); chooses {
		_, weights := choice.Choices()
		changed = []string{fmt.Sprint("weights=", weights)}
	}
	arguments := append(inputs, changed...)
	if s.Draws() {
		arguments = append(arguments, fmt.Sprintf("p=%v", s.P), fmt.Sprintf("stream=%d", s.Ordinal))
	}
	return fmt.Sprintf("%s(%s)", s.Spec.Name, strings.Join(arguments, ", "))
}

func spellBatchSteps(steps []*BatchStep) (spellings []string) {
	for _, step := range steps {
		var inputs []string
		for _, choice := range step.Choices {
			inputs = append(inputs, fmt.Sprint(spellBatchSteps(choice)))
		}
		if step.image != nil {
			inputs = append(inputs, step.image.Name)
		}
		spellings = append(spellings, step.spell(inputs))
	}
	return spellings
}
