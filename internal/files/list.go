package files

import (
	"math"
	"strconv"
	"strings"

	"github.com/stoker-ml/stoker/internal/fault"
)

// IndexList indexes a list that has a path and a label on each line. Relative paths start at root.
func IndexList(list, root string) (*Index, error) {
	text, err := ReadText(list)
	if err != nil {
		return nil, err
	}
	x := &Index{root: root, location: list, text: text.content, entries: make([]entry, 0, strings.Count(text.content, "\n")+1)}
	for line := range text.Lines() {
		key, value := line.Pair()
		label, err := strconv.ParseInt(value, 10, 32)
		if err != nil || key == "" || strings.ContainsRune(key, 0) {
			return nil, text.Errorf(line, "expected a path, then a space or a tab, then a whole number")
		}
		x.add(line.start, len(key), int(label))
	}
	if x.Len() == 0 {
		return nil, fault.Errorf(fault.SourceUnavailable, "%s lists no files", list)
	}
	x.learnSizes()
	return x, nil
}

// ReadWeights reads a file that has a key and a weight on each line.
func ReadWeights(path string) (map[string]float64, error) {
	text, err := ReadText(path)
	weights := map[string]float64{}
	for line := range text.Lines() {
		key, value := line.Pair()
		weight, err := strconv.ParseFloat(value, 64)
		if err != nil || key == "" || weight < 0 || math.IsNaN(weight) || math.IsInf(weight, 0) {
			return nil, text.Errorf(line, "expected a key, then a space or a tab, then a weight of 0 or more")
		}
		if earlier, repeated := weights[key]; repeated && earlier != weight {
			return nil, text.Errorf(line, "this key already has the weight %v", earlier)
		}
		weights[key] = weight
	}
	return weights, err
}
