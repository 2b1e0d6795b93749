package main

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/stoker-ml/stoker/engine"
)

// digester prints a line for each valid sample: its epoch, its key and the SHA-256 of its tensors' bytes in order,
// and then of its texts, each followed by a zero byte.
func digester(out io.Writer) func(*engine.Batch) error {
	lines := bufio.NewWriter(out)
	return func(batch *engine.Batch) error {
		var outputs [][]byte
		for _, name := range batch.Outputs() {
			tensor, err := batch.Host(name)
			if err != nil {
				return err
			}
			outputs = append(outputs, tensor.Data)
		}
		valid := engine.Elements[bool](batch.Tensor("valid"))
		for row, key := range batch.Strings("key") {
			if !valid[row] {
				continue
			}
			hash := sha256.New()
			for _, data := range outputs {
				size := len(data) / batch.Len()
				hash.Write(data[row*size:][:size])
			}
			for _, name := range batch.Texts() {
				hash.Write(append([]byte(batch.Strings(name)[row]), 0))
			}
			_, _ = fmt.Fprintf(lines, "%d\t%s\t%x\n", batch.Position().Epoch, printable(key), hash.Sum(nil)) // Flush reports
		}
		err := lines.Flush()
		if errors.Is(err, syscall.EPIPE) {
			return &engine.Error{Reason: engine.Interrupted, Err: errors.New("the reader of the digest closed the pipe")}
		}
		return err
	}
}
