package order

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/stoker-ml/stoker/internal/diag"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/files"
)

// weigh makes the sampler draw with replacement. A sample's weight is the product of the weights that are given for it.
func (s *Sampler) weigh(ctx context.Context, population Population) error {
	byLabel, err := s.classWeights(population)
	if err != nil {
		return err
	}
	var byKey map[string]float64
	if s.sampling.Weights != "" {
		if byKey, err = files.ReadWeights(ctx, string(s.sampling.Weights)); err != nil {
			return err
		}
	}
	s.cumulative = make([]float64, s.count)
	total := 0.0
	for i := range s.cumulative {
		weight := byLabel[population.Label(s.member(i))]
		if byKey != nil {
			own, listed := byKey[population.Key(s.member(i))]
			if !listed {
				return fault.Errorf(fault.InvalidPipeline, "%s has no weight for %q", s.sampling.Weights, population.Key(s.member(i)))
			}
			weight = float64(weight * own) // the conversion forbids a fused multiply-add
		}
		total += weight
		s.cumulative[i] = total
	}
	if total <= 0 || math.IsInf(total, 0) || math.IsNaN(total) {
		return fault.Errorf(fault.InvalidPipeline, "the samples' weights add up to %v, so nothing can be drawn", total)
	}
	return nil
}

// classWeights returns the weight of one sample of each label.
func (s *Sampler) classWeights(population Population) (map[int]float64, error) {
	weights := map[int]float64{}
	for i := range s.count {
		weights[population.Label(s.member(i))]++
	}
	labels := map[string]int{}
	for label, count := range weights {
		if weights[label] = 1; s.sampling.Balance {
			weights[label] = 1 / count
		}
		if population.Classes() == nil {
			labels[strconv.Itoa(label)] = label
		}
	}
	for label, name := range population.Classes() {
		labels[name] = label
	}
	for _, name := range slices.Sorted(maps.Keys(s.sampling.ClassWeights)) {
		label, exists := labels[name]
		if !exists {
			return nil, fault.Errorf(fault.InvalidPipeline, "class_weights names %q, which is no class; %s", name, diag.Suggest(name, slices.Sorted(maps.Keys(labels))))
		}
		weights[label] *= s.sampling.ClassWeights[name]
	}
	return weights, nil
}
