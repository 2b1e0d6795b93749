package files

import (
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/stoker-ml/stoker/internal/fault"
)

// IndexList indexes a list that has a path and a label on each line. Relative paths start at root.
func IndexList(ctx context.Context, list, root string) (*Index, error) {
	text, err := ReadText(ctx, list)
	if err != nil {
		return nil, err
	}
	x := &Index{root: root, location: list, text: text.content, entries: make([]entry, 0, strings.Count(text.content, "\n")+1)}
	for line := range text.Lines() {
		key, value := line.Pair()
		label, err := strconv.ParseInt(value, 10, 32)
		if err != nil || key == "" || strings.ContainsRune(key, 0) {
			return nil, text.Errorf(line, "expected a path, then a space or a tab, then a whole number (for a table, set format to csv, tsv or jsonl)")
		}
		x.add(line.start, len(key), int(label))
	}
	if x.Len() == 0 {
		return nil, fault.Errorf(fault.SourceUnavailable, "%s lists no files", text.path)
	}
	x.learnSizes()
	return x, nil
}

// Keys gathers paths, to be indexed.
type Keys struct {
	text  strings.Builder
	count int
}

// Reserve makes room for that many bytes of paths. Room that stays unused costs no memory, and saves copying.
func (k *Keys) Reserve(bytes int64) { k.text.Grow(int(bytes)) }

// Add appends a path.
func (k *Keys) Add(key string) {
	k.text.WriteString(key)
	k.text.WriteByte(keyEnd)
	k.count++
}

// Len is the number of paths.
func (k *Keys) Len() int { return k.count }

// Index indexes the paths, all with the label 0. Relative ones start at root, and list is the file that named them.
func (k *Keys) Index(list, root string) *Index {
	text := k.text.String()
	if k.text.Cap() > 3*len(text) {
		text = strings.Clone(text) // the collector would pace itself by the unused room
	}
	x := IndexFolders(root, []Folder{{Count: k.count, keys: text}})
	x.location = list
	return x
}

// ReadWeights reads a file that has a key and a weight on each line.
func ReadWeights(ctx context.Context, path string) (map[string]float64, error) {
	text, err := ReadText(ctx, path)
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
