package ops

import (
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/random"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func TestArrayStepsAllocateNothing(t *testing.T) {
	var in, out Array
	in.Reset(tensor.Int16, 2, 4, 5, 6)
	for name, parameters := range map[string]string{
		"cast": "{dtype: float16}", "reshape": "{shape: [-1, 6]}", "transpose": "{}", "slice": `{index: "0, None, ..., ::-2"}`, "flip": "{}",
		"center_crop": "{size: 7}", "random_crop": "{size: [2, 2, 2], padding: 1, fill: -3}", "pad": "{padding: 1}", "normalize": "{standardize: -1, dtype: bfloat16}",
	} {
		var document yaml.Node
		operator, stream := Find(name).New(), random.New(0, random.Augmenting)
		if err := yaml.Unmarshal([]byte(parameters), &document); err != nil {
			t.Fatal(err)
		}
		if err := params.Nested(document.Content[0], "", name, operator); err != nil {
			t.Fatal(err)
		}
		apply := func() {
			if err := operator.(Function).Apply(&in, &out, &stream); err != nil {
				t.Fatal(err)
			}
		}
		if n := testing.AllocsPerRun(10, apply); n > 0 {
			t.Errorf("%s allocates %v times", name, n)
		}
	}
}
