package ops_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stoker-ml/stoker/internal/tensor"
)

func TestTokens(t *testing.T) {
	bare := func(tokens ...uint16) string { return string(tensor.Bytes(tokens)) }
	llmc := func(magic, version, count uint32) string {
		return string(tensor.Bytes(append([]uint32{magic, version, count}, make([]uint32, 253)...)))
	}
	root := folderOf(t,
		"a/0.bin", bare(1, 2, 3, 4, 65535, 6), "a/1.bin", bare(7, 8), "a/2.bin", "", "b/0.bin", bare(9, 10, 11),
		"wide.bin", string(tensor.Bytes(counting[uint32](100))), "narrow.bin", bare(counting[uint16](100)...), "odd.bin", "123",
		"gpt2.bin", llmc(20240520, 1, 3)+bare(1, 2, 3), "llama.bin", llmc(20240801, 7, 3)+bare(1, 1, 2, 0, 3, 0), "cut.bin", llmc(20240520, 1, 4)+bare(1, 2, 3),
		"a.npy", npyOf[uint32]("3,", 1, 2, 1<<31), "table.npy", npyOf[uint16]("1, 3", 1, 2, 3), "a.idx", "MMIDIDX\x00\x00\x01",
	)
	for source, want := range map[string]string{
		"'*/*.bin', dtype: uint16":                    "[]\na/0.bin:0 [1 2] [2 3]\na/0.bin:2 [3 4] [4 65535]\nb/0.bin:0 [9 10] [10 11]",
		"a/0.bin, dtype: uint16, stride: 3":           "[]\n0.bin:0 [1 2] [2 3]\n0.bin:3 [4 65535] [65535 6]",
		"b/0.bin, dtype: uint16, output_dtype: int32": "[]\n0.bin:0 [9 0 0 0 10 0 0 0] [10 0 0 0 11 0 0 0]",
		"a/0.bin, dtype: uint16, vocab_size: 65535":   `bad_sample: "0.bin:2"...the token 65535, but vocab_size is 65535...`,
		"a/1.bin, dtype: uint16":                      "invalid_pipeline: no file has the 3 tokens...",
		"[a/0.bin, 'a/*'], dtype: uint16":             "invalid_pipeline: files names a/0.bin twice...",
		"a/0.bin":                                     `invalid_pipeline: ...tokens needs "dtype"...`,
		"wide.bin, dtype: uint32, stride: 97":         "[]\nwide.bin:0 [0 1] [1 2]\nwide.bin:97 [97 98] [98 99]",
		"wide.bin, dtype: uint16":                     "invalid_pipeline: wide.bin: it seems to be of a wider type...",
		"wide.bin, dtype: uint16, check_dtype: false": "[]\nwide.bin:0 [0 0] [0 1]\n...",
		"narrow.bin, dtype: uint32":                   "invalid_pipeline: narrow.bin: it seems to be of a narrower type...",
		"odd.bin, dtype: uint16":                      "invalid_pipeline: odd.bin: its 3 bytes are no whole number...",
		"gpt2.bin, dtype: uint16":                     "[]\ngpt2.bin:0 [1 2] [2 3]",
		"llama.bin, dtype: uint32":                    "[]\nllama.bin:0 [65537 2] [2 3]",
		"llama.bin, dtype: uint16":                    "invalid_pipeline: llama.bin: ...take 6 bytes as uint16, but 12 follow...",
		"cut.bin, dtype: uint16":                      "invalid_pipeline: cut.bin: ...claims 4 tokens...",
		"a.npy, dtype: uint32":                        "[]\na.npy:0 [1 2] [2 2147483648]",
		"a.npy, dtype: uint32, output_dtype: int32":   "bad_sample: ...int32 cannot hold 2147483648...",
		"a.npy, dtype: uint16":                        "invalid_pipeline: a.npy: it holds uint32, but dtype is uint16",
		"table.npy, dtype: uint16":                    "invalid_pipeline: table.npy: its shape is [1, 3]...",
		"a.idx, dtype: uint16":                        "invalid_pipeline: a.idx: it seems to be a Megatron index...",
	} {
		wantSpelt(t, source, spelt(t, root, "outputs: [input, target]\nsource: {op: tokens, length: 2, files: "+source+"}"), want)
	}
}

// Anything that opening did for each window would not end.
func TestBillionsOfWindows(t *testing.T) {
	root := folderOf(t, "sparse.bin", "")
	must(t, os.Truncate(filepath.Join(root, "sparse.bin"), 1<<34))
	loader, err := openIn(t, root, "outputs: [target]\nsource: {op: tokens, files: sparse.bin, dtype: uint16, length: 8, stride: 1, shuffle: true}")
	must(t, err)
	for batch, err := range loader.Epoch(t.Context()) {
		must(t, err)
		wantSpelt(t, "the state", string(loader.State()), `..."samples":8589934584,...`)
		wantSpelt(t, "a key", batch.Strings("key")[0], "sparse.bin:...")
		break
	}
}
