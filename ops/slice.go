package ops

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/stoker-ml/stoker/internal/strided"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[slice](Spec{
		Name:  "slice",
		Doc:   "Takes a part of an array, as NumPy's square brackets do.",
		Takes: arrays, Geometric: true,
	})
}

type slice struct {
	Index string `param:"index" required:"true" doc:"what stands between the brackets, in quotes: numbers, ranges such as 10:20 or ::-1, None for a new axis, and ... for the axes not named"`

	// terms has one ellipsis, which is last if none was written.
	terms []term
	// named is the number of the array's axes that they speak of.
	named int
}

type termKind int

const (
	span termKind = iota
	single
	newAxis
	ellipsis
)

// term is one part of an index. A bound that is left out lies beyond any array's end.
type term struct {
	kind              termKind
	start, stop, step int
}

func (o *slice) Check() error {
	for text := range strings.SplitSeq(strings.TrimSuffix(strings.Trim(o.Index, "[] "), ","), ",") {
		t, valid := parseTerm(strings.TrimSpace(text))
		if !valid || t.kind == ellipsis && slices.Contains(o.terms, t) {
			return &Mistake{Param: "index", Message: fmt.Sprintf("index cannot have %q here", strings.TrimSpace(text)), Suggestion: `write it as in NumPy, such as "0, ..., 10:20, ::2"`}
		}
		if o.terms = append(o.terms, t); t.kind == span || t.kind == single {
			o.named++
		}
	}
	if rest := (term{kind: ellipsis}); !slices.Contains(o.terms, rest) {
		o.terms = append(o.terms, rest)
	}
	return nil
}

func parseTerm(text string) (t term, valid bool) {
	switch text {
	case "None":
		return term{kind: newAxis}, true
	case "...":
		return term{kind: ellipsis}, true
	}
	parts := strings.Split(text, ":")
	valid = text != "" && len(parts) <= 3
	part := func(i, otherwise int) int {
		if i >= len(parts) || strings.TrimSpace(parts[i]) == "" {
			return otherwise
		}
		number, err := strconv.ParseInt(strings.TrimSpace(parts[i]), 10, 32)
		valid = valid && err == nil
		return int(number)
	}
	if t.step = part(2, 1); t.step > 0 {
		t.start, t.stop = part(0, 0), part(1, math.MaxInt)
	} else {
		t.start, t.stop = part(0, -1), part(1, math.MinInt)
	}
	if len(parts) == 1 {
		t.kind = single
	}
	return t, valid && t.step != 0
}

// cut narrows an axis to the term's places, and reports whether a single place exists.
func (t term) cut(axis strided.Axis) (_ strided.Axis, exists bool) {
	if t.kind == single {
		axis.First, axis.Length = fromStart(t.start, max(axis.Stored, 1)), 1
		return axis, -axis.Stored <= t.start && t.start < axis.Stored
	}
	before := min(max(t.step, -1), 0) // going backwards, a range may stop before the first place
	clip := func(bound int) int {
		if bound < 0 {
			bound += axis.Stored
		}
		return min(max(bound, before), axis.Stored+before)
	}
	axis.First, axis.Step = clip(t.start), t.step
	axis.Length = max((clip(t.stop)-axis.First+t.step-1-2*before)/t.step, 0)
	return axis, true
}

// view appends the axes to copy, and the result's shape, which lacks those of single places.
func (o *slice) view(axes []strided.Axis, shape, of tensor.Shape) (_ []strided.Axis, _ tensor.Shape, err error) {
	var room strided.Room
	whole := room.Whole(of)
	for _, t := range o.terms {
		switch t.kind {
		case newAxis:
			shape = append(shape, 1)
		case ellipsis:
			for _, axis := range whole[len(axes):][:len(of)-o.named] {
				axes, shape = append(axes, axis), append(shape, axis.Length)
			}
		default:
			axis, exists := t.cut(whole[len(axes)])
			if axis.Stored == tensor.Varies {
				axis.Length = tensor.Varies
			} else if !exists {
				return nil, nil, fmt.Errorf("axis %d of %v has no place %d", len(axes), of, t.start)
			}
			if axes = append(axes, axis); t.kind == span {
				shape = append(shape, axis.Length)
			}
		}
	}
	return axes, shape, nil
}

func (o *slice) Infer(in Field) (Field, error) {
	if err := checkRank("index", o.named, in); err != nil {
		return in, err
	}
	_, shape, err := o.view(nil, tensor.Shape{}, in.Shape)
	if err != nil {
		return in, &Mistake{Param: "index", Message: err.Error(), Suggestion: "count from 0, or from -1 at the end"}
	}
	return rearranged(in, shape)
}

func (o *slice) Apply(in, out *Array, _ *Random) error {
	var room strided.Room
	axes, shape, err := o.view(room[:0], make(tensor.Shape, 0, len(room)), in.Shape)
	if err != nil {
		return BadSample("%v", err)
	}
	err = copyView(in, out, axes, strided.Outside{})
	out.Shape = append(out.Shape[:0], shape...)
	return err
}
