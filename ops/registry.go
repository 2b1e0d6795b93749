package ops

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/params"
)

// Spec declares a source or an operator.
type Spec struct {
	Name, Doc string
	// Takes lists the kinds of field that an operator reads.
	Takes []Kind
	// In and Out are the operator's own default fields, if it has any.
	In, Out string
	// Random is true for an operator that draws random values.
	Random bool
	// Geometric is true for a Transform that may move pixels. The image's masks, boxes and keypoints then follow.
	Geometric bool
	// UsualP is torchvision's default for p, if that is below 1. Pipelines must then give p.
	UsualP float64
	// New returns a pointer to a fresh struct of parameters. Register sets it.
	New func() any
}

// IsSource tells sources from operators.
func (s *Spec) IsSource() bool {
	_, isSource := s.New().(contract.Source)
	return isSource
}

var registry = map[string]*Spec{}

// Register makes the operator *T available to pipelines. Call it from an init function.
//
// Each parameter is a field of T with the tags param (its name) and doc, and any of default, required,
// min, max, above, enum and len. A method Check() error may test them together.
func Register[T any](spec Spec) {
	spec.New = func() any { return new(T) }
	if _, isOperator := spec.New().(Operator); !isOperator && !spec.IsSource() {
		panic(fmt.Sprintf("ops: %T has no method Infer", spec.New()))
	}
	if spec.Name == "" || registry[spec.Name] != nil {
		panic(fmt.Sprintf("ops: the name %q is empty or taken", spec.Name))
	}
	params.SetDefaults(spec.New()) // a wrong default panics now, not when a pipeline first uses it
	registry[spec.Name] = &spec
}

// Find returns the source or operator of that name, or nil.
func Find(name string) *Spec { return registry[name] }

// All lists the sources and operators by name.
func All() []*Spec {
	return slices.SortedFunc(maps.Values(registry), func(a, b *Spec) int { return cmp.Compare(a.Name, b.Name) })
}
