package executor

import (
	"bytes"
	"testing"

	"github.com/stoker-ml/stoker/internal/plan"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func TestRaggedArraysAreJoinedAlikeOnAnyCores(t *testing.T) {
	rows, arrays := []int{0, 2, 3, 4, 0}, make([]tensor.Array, 5)
	for i := range arrays {
		arrays[i] = tensor.Array{DType: tensor.Uint8, Shape: tensor.Shape{joinBytes - i}, Data: bytes.Repeat([]byte{byte(i)}, joinBytes-i)}
	}
	var want []byte
	for _, row := range rows {
		want = append(append(want, arrays[row].Data...), bytes.Repeat([]byte{9}, row)...)
	}
	output := &plan.Output{Parts: make([]*plan.Value, 1), Padding: []byte{9}, Value: &plan.Value{Field: tensor.Field{DType: tensor.Uint8}}}
	for _, cores := range []int{1, 2 * coresPerJoiner, 256} {
		assembly, err := NewCPUBackend(plan.BackendSpec{Stores: make([]*primitive.Store, 1)}).Assemble(len(rows))
		if err != nil {
			t.Fatal(err)
		}
		c := column{Output: output, arrays: &arrays, draft: &draft{Executor: &Executor{Config: Config{Budget: plan.Budget{Cores: cores}}}, assembly: assembly}}
		if !bytes.Equal(c.join(rows, tensor.Shape{joinBytes}), want) {
			t.Errorf("the batch is wrong on %d cores", cores)
		}
	}
}
