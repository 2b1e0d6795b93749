package executor

import (
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Like an image, a spectrogram is first described. Whoever needs its values makes them: a GPU, or else flatten.

func (c *cell) pending() bool { return len(c.spectrum.Passes) > 0 }

// analyze adds a step to its input's recipe.
func (w *workspace) analyze(value *plan.Value) error {
	step, recipe, input := value.Step, &w.cells[value.ID].spectrum, &w.cells[value.Input.ID]
	if input.pending() {
		recipe.Continue(&input.spectrum)
	} else {
		recipe.Begin(&input.array)
	}
	if earlier := len(recipe.Passes); w.applies(step) {
		if err := step.Operator.(contract.Analyzer).Analyze(recipe, &w.random); err != nil {
			return err
		}
		for i := range recipe.Passes[earlier:] {
			recipe.Passes[earlier+i].Step = w.meters.charged[step]
		}
	}
	switch {
	case len(recipe.Passes) == 0:
		return w.inherit(value, value.Input)
	case !value.Spectral():
		w.flatten(value)
	}
	return nil
}

// handOver gives a spectrogram to the back end, and keeps its shape.
func (c *column) handOver(w *workspace, at int, from *cell) {
	if !from.pending() {
		from.spectrum.Begin(&from.array)
	}
	var fill [1]float32
	copy(tensor.Bytes(fill[:]), c.Padding)
	c.analyst.Analyze(&w.spectra, at, c.number, &from.spectrum, fill[0])
	kept := &(*c.arrays)[at]
	kept.Shape = append(kept.Shape[:0], from.spectrum.Shape...)
}
