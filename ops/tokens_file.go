package ops

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/mapped"
	"github.com/stoker-ml/stoker/internal/npy"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// llm.c's files begin with 256 int32: a magic number, a version and the number of tokens.
const (
	llmcHeader          = 1024
	llmcGPT2, llmcLlama = 20240520, 20240801
)

// notTokens are the beginnings of files that often lie beside those of tokens, or are mistaken for them.
var notTokens = map[string]string{
	"\x8a\xd8\x34\x01": "one of llm.c's evaluation files",
	"MMIDIDX":          "a Megatron index",
	"LITPKDS":          "a packed dataset of lit-gpt",
	"PK\x03\x04":       "a zip archive, as torch.save and numpy.savez write",
	"PAR1":             "a Parquet file",
	"\x1f\x8b\x08":     "compressed with gzip",
	"\x28\xb5\x2f\xfd": "compressed with zstd",
	"version https://": "a Git LFS pointer",
}

// describe finds the tokens in a file.
func (o *tokens) describe(file *mapped.Array, head []byte) (err error) {
	declared := npy.TypeOf(o.DType)
	switch {
	case npy.Is(head):
		if file.Header, file.Start, err = npy.ParseHeader(head, file.Len()); err != nil {
			return err
		}
		if len(file.Header.Shape) != 1 {
			return fault.Unsupported.Errorf("its shape is %v, not one run of tokens; the source numpy, with rows: true, reads the rows of a table", file.Header.Shape)
		}
		if stored := file.Header.Name(); stored != declared.Name() {
			return fault.Unsupported.Errorf("it holds %s, but dtype is %s", stored, o.DType)
		}
		return nil
	case len(head) >= 12 && slices.Contains([]uint32{llmcGPT2, llmcLlama}, binary.LittleEndian.Uint32(head)):
		count, size := int(binary.LittleEndian.Uint32(head[8:])), file.Len()-llmcHeader
		if file.Start = llmcHeader; count*declared.Size != size {
			return fault.Corrupt.Errorf("its llm.c header claims %d tokens, which take %d bytes as %s, but %d follow; correct dtype, or fetch the file again",
				count, count*declared.Size, o.DType, max(size, 0))
		}
	case o.CheckDType:
		if likeness := o.likeness(head); likeness != "" {
			return fault.Unsupported.Errorf("it seems to be %s, not %s tokens; if dtype is right after all, set check_dtype: false", likeness, o.DType)
		}
	}
	if file.Len()%declared.Size != 0 {
		return fault.Corrupt.Errorf("its %d bytes are no whole number of %s tokens; correct dtype, or fetch the file again", file.Len(), o.DType)
	}
	file.Header = npy.Array{Type: declared, Shape: tensor.Shape{(file.Len() - file.Start) / declared.Size}}
	return nil
}

// likeness says what a bare file looks like, if not tokens of the declared type.
func (o *tokens) likeness(head []byte) string {
	const (
		largestVocabulary = 1 << 21
		// The upper half of a token that is read as two is below this, for vocabularies of up to a million.
		upperHalves = 16
		fewest      = 64
	)
	for magic, what := range notTokens {
		if bytes.HasPrefix(head, []byte(magic)) {
			return what
		}
	}
	var largest [2]uint64 // at even and odd places
	size := o.DType.Size()
	for i := range len(head) / size {
		var token [8]byte
		copy(token[:], head[i*size:][:size])
		largest[i%2] = max(largest[i%2], binary.LittleEndian.Uint64(token[:]))
	}
	switch even, odd := largest[0], largest[1]; {
	case max(even, odd) >= uint64(max(o.VocabSize, largestVocabulary)):
		return "of a narrower type (its numbers are too large for any vocabulary)"
	case len(head)/size >= fewest && odd < upperHalves && even > odd*upperHalves:
		return "of a wider type (every second number is next to 0)"
	}
	return ""
}
