package plan

import (
	"fmt"
	"slices"

	"github.com/stoker-ml/stoker/internal/diag"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// chooseLengthField finds the field of the source that group_by_length goes by.
func (b *builder) chooseLengthField() {
	if b.Sampling.GroupByLength == 0 {
		return
	}
	var names []string
	for _, value := range b.Values[:len(b.Source.Fields())] {
		varies := value.Kind == tensor.BytesKind || slices.Contains(value.Shape, tensor.Varies)
		if varies || value.Kind == tensor.TextKind || value.Shape.Elements() == 1 {
			if names = append(names, value.Name); value.Name == b.Sampling.LengthFrom || b.Sampling.LengthFrom == "" && varies {
				b.LengthField = value
				return
			}
		}
	}
	mistake := &params.Mistake{Param: "group_by_length", Message: "no field of the source varies in length", Suggestion: "name one that holds the length, with length_from"}
	if b.Sampling.LengthFrom != "" {
		mistake = &params.Mistake{Param: "length_from", Message: fmt.Sprintf("the source has no field %q that gives a length", b.Sampling.LengthFrom),
			Suggestion: diag.Suggest(b.Sampling.LengthFrom, names)}
	}
	b.file.Blame(b.file.SourceNode, mistake)
}
