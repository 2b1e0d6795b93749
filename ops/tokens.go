package ops

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/storage"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[tokens](Spec{
		Name: "tokens",
		Doc:  "Cuts flat files of tokens into windows. Each gives the field input, and target, which is the same one token later.",
	})
}

type tokens struct {
	Files       []params.Path `param:"files" required:"true" doc:"local files of bare little-endian tokens, .npy files or llm.c's .bin files, with wildcards or ranges such as {000..127}"`
	DType       tensor.DType  `param:"dtype" required:"true" decides:"true" enum:"uint8,uint16,uint32,int32,int64" doc:"the type that the tokens were written with, usually uint16 or uint32"`
	Length      int           `param:"length" required:"true" decides:"true" min:"1" max:"16777216" doc:"the number of tokens in a window"`
	Stride      int           `param:"stride" default:"auto" decides:"true" min:"1" doc:"the distance between the starts of windows; by default length"`
	OutputDType tensor.DType  `param:"output_dtype" default:"int64" decides:"true" enum:"int32,int64" doc:"the type of input and target"`
	VocabSize   int           `param:"vocab_size" min:"1" doc:"a window with a token that is not below this is a bad sample; by default any token is allowed"`
	CheckDType  bool          `param:"check_dtype" default:"true" doc:"refuse a bare file whose beginning looks like another dtype, or like no tokens at all"`
}

func (o *tokens) Check() error {
	if len(o.Files) == 0 {
		return &Mistake{Param: "files", Message: "files is empty", Suggestion: "name the files, such as train-*.bin"}
	}
	return checkLocal("files", o.Files...)
}

func (o *tokens) Fields() []contract.NamedField {
	window := Field{Kind: tensor.TensorKind, DType: o.OutputDType, Shape: tensor.Shape{o.Length}}
	return []contract.NamedField{{Name: "input", Field: window}, {Name: "target", Field: window}}
}

func (o *tokens) Open(ctx context.Context, log *slog.Logger) (contract.Dataset, error) {
	paths, err := o.paths(ctx)
	if err != nil {
		return nil, err
	}
	folder := commonFolder(paths)
	d := &tokenDataset{tokens: o, stride: cmp.Or(o.Stride, o.Length), mappedDataset: mappedDataset{location: folder}}
	if err := d.mapAll(ctx, paths, o.describe); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	var short []string
	for _, file := range d.arrays {
		name, windows := filepath.ToSlash(strings.TrimPrefix(file.Path, folder)), 0
		if spare := file.Rows() - (o.Length + 1); spare >= 0 {
			windows = spare/d.stride + 1
		} else {
			short = append(short, name)
		}
		d.addShard(name, windows)
	}
	if d.Len() == 0 {
		return nil, errors.Join(d.Close(), fault.Errorf(fault.InvalidPipeline,
			"no file has the %d tokens that a window and its last target take; %s has %d", o.Length+1, paths[0], d.arrays[0].Rows()))
	}
	if short != nil {
		log.Warn("files that are too short for a window are left out", "count", len(short), "first", short[0])
	}
	return d, nil
}

func (o *tokens) paths(ctx context.Context) (paths []string, err error) {
	patterns := make([]string, len(o.Files))
	for i, pattern := range o.Files {
		patterns[i] = string(pattern)
	}
	entries, err := storage.Expand(ctx, patterns)
	seen := map[string]bool{}
	for _, entry := range entries {
		if seen[entry.Location] {
			return nil, fault.Errorf(fault.InvalidPipeline, "files names %s twice; to see some data more often, use a mix with weights", entry.Location)
		}
		paths, seen[entry.Location] = append(paths, entry.Location), true
	}
	return paths, err
}

// commonFolder ends with a separator.
func commonFolder(paths []string) string {
	first, last := slices.Min(paths), slices.Max(paths)
	folder, _ := filepath.Split(first)
	for !strings.HasPrefix(last, folder) {
		folder, _ = filepath.Split(folder[:len(folder)-1])
	}
	return folder
}

type tokenDataset struct {
	mappedDataset
	tokens *tokens
	stride int
}

func (*tokenDataset) Label(int) int     { return 0 }
func (*tokenDataset) Classes() []string { return nil }

func (d *tokenDataset) Key(index int) string {
	shard, window := d.locate(index)
	return d.keyAt(shard, window*d.stride)
}

// Read takes a field's number for how far it is shifted.
func (d *tokenDataset) Read(index, field int, into *Array) error {
	shard, window := d.locate(index)
	into.Reset(d.tokens.OutputDType, d.tokens.Length)
	switch err := d.arrays[shard].Read(into.Data, into.DType, window*d.stride+field); {
	case err != nil || d.tokens.VocabSize == 0:
		return err
	case into.DType == tensor.Int32:
		return checkVocabulary(Elements[int32](into), d.tokens.VocabSize)
	}
	return checkVocabulary(Elements[int64](into), d.tokens.VocabSize)
}

func checkVocabulary[T int32 | int64](window []T, size int) error {
	for _, token := range window {
		if uint64(token) >= uint64(size) {
			return fault.Corrupt.Errorf("it has the token %d, but vocab_size is %d", token, size)
		}
	}
	return nil
}
