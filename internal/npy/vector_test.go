package npy

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stoker-ml/stoker/internal/tensor"
)

func TestVectorKernelsEqualPortableCode(t *testing.T) {
	if vectorKernels == nil {
		t.Skip("this CPU runs no kernel in assembly")
	}
	for _, kernel := range vectorKernels {
		const count = 1<<17 + 5
		src := make([]byte, 1+count*kernel.from.Size)[1:] // not aligned
		_, _ = rand.NewChaCha8([32]byte{}).Read(src)      // it does not fail
		dtype, want := tensor.DType(kernel.to.Name()), make([]byte, count*kernel.to.Size)
		if err := convertPortably(want, dtype, src, kernel.from); err != nil {
			t.Fatal(err)
		}
		if got, err := (Array{Type: kernel.from, Data: src}).Append(nil, dtype); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s to %s differs (%v)", kernel.from.Name(), dtype, err)
		}
	}
}
