package ops

import (
	"cmp"
	"maps"
	"slices"
)

// Spec declares a source or an operator.
type Spec struct {
	Name, Doc string
	// Takes lists the kinds of field that an operator reads.
	Takes []Kind
	// In and Out are a decoder's own default fields.
	In, Out string
	// Random is true for an operator that draws random values.
	Random bool
	// UsualP is torchvision's default for p, if that is below 1. Pipelines must then give p.
	UsualP float64
	// New returns a pointer to a fresh struct of parameters.
	New func() any
}

// IsSource tells sources from operators.
func (s *Spec) IsSource() bool {
	_, isSource := s.New().(Source)
	return isSource
}

var registry = map[string]*Spec{}

func register[T any](spec Spec) {
	spec.New = func() any { return new(T) }
	registry[spec.Name] = &spec
}

// Find returns the source or operator of that name, or nil.
func Find(name string) *Spec { return registry[name] }

// All lists the sources and operators by name.
func All() []*Spec {
	return slices.SortedFunc(maps.Values(registry), func(a, b *Spec) int { return cmp.Compare(a.Name, b.Name) })
}
