package main

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"slices"

	"github.com/stoker-ml/stoker/engine"
)

// digester prints a line for each valid sample: its epoch, its key and the SHA-256 of its tensors' bytes in order,
// and then of its texts, each followed by a zero byte. Padding is left out, since it depends on the rest of the batch.
func digester(out io.Writer) func(*engine.Batch) error {
	lines := bufio.NewWriter(out)
	return func(batch *engine.Batch) error {
		outputs := map[string]engine.Tensor{}
		for _, name := range batch.Outputs() {
			tensor, err := batch.Host(name)
			if err != nil {
				return err
			}
			outputs[name] = tensor
		}
		valid := engine.Elements[bool](batch.Tensor("valid"))
		for row, key := range batch.Strings("key") {
			if !valid[row] {
				continue
			}
			hash := sha256.New()
			for _, name := range batch.Outputs() {
				hashRow(hash, outputs[name], outputs[name+"_shape"], row)
			}
			for _, name := range batch.Texts() {
				hash.Write(append([]byte(batch.Strings(name)[row]), 0))
			}
			_, _ = fmt.Fprintf(lines, "%d\t%s\t%x\n", batch.Position().Epoch, printable(key), hash.Sum(nil)) // Flush reports
		}
		return cannotWrite("the digest", lines.Flush())
	}
}

// hashRow hashes a row of a tensor. If lengths holds the shape of each row, or of each view of it, the padding is left out.
func hashRow(sum hash.Hash, tensor, lengths engine.Tensor, row int) {
	size, outer := len(tensor.Data)/tensor.Shape[0], len(lengths.Shape)-1
	data, rank := tensor.Data[row*size:][:size], len(tensor.Shape)-outer
	if lengths.DType != "int64" || outer < 1 || rank < 1 || !slices.Equal(lengths.Shape, append(tensor.Shape[:outer:outer], rank)) {
		sum.Write(data)
		return
	}
	views := tensor.Shape[1:outer].Elements()
	for view := range views {
		own := engine.Elements[int64](lengths)[(row*views+view)*rank:][:rank]
		hashCorner(sum, data[view*size/views:][:size/views], tensor.Shape[outer:], own)
	}
}

// hashCorner hashes the part of an array that has the given lengths.
func hashCorner(sum hash.Hash, data []byte, shape []int, lengths []int64) {
	if len(data) == 0 {
		return
	}
	size, count := len(data)/shape[0], min(max(int(lengths[0]), 0), shape[0])
	if len(lengths) == 1 {
		sum.Write(data[:count*size])
		return
	}
	for i := range count {
		hashCorner(sum, data[i*size:][:size], shape[1:], lengths[1:])
	}
}
