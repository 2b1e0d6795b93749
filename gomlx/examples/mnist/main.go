// Mnist trains a small network with GoMLX's pure-Go back end, and prints its accuracy on the test split.
//
//	go run ./examples/mnist TRAIN_FOLDER TEST_FOLDER
//
// Each folder has a subfolder of images for each class.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/gomlx/gomlx/backends/simplego"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/tensors"
	mlcontext "github.com/gomlx/gomlx/pkg/ml/context"
	"github.com/gomlx/gomlx/pkg/ml/layers"
	"github.com/gomlx/gomlx/pkg/ml/layers/activations"
	"github.com/gomlx/gomlx/pkg/ml/train"
	"github.com/gomlx/gomlx/pkg/ml/train/losses"
	"github.com/gomlx/gomlx/pkg/ml/train/metrics"
	"github.com/gomlx/gomlx/pkg/ml/train/optimizers"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/gomlx"
)

const recipe = `
params: {data: , shuffle: false, shift: 0}
device: cpu
source: {op: image_folder, root: $data, shuffle: $shuffle}
graph:
  - {op: decode_image, mode: gray}
  - {op: random_crop, size: 28, padding: $shift}
  - {op: resize, size: 14}
  - {op: normalize, mean: [0.1307], std: [0.3081]}
outputs: [image, label]
`

func main() {
	epochs := flag.Int("epochs", 12, "passes over the training split")
	if flag.Parse(); flag.NArg() != 2 {
		log.Fatal("usage: mnist [-epochs N] TRAIN_FOLDER TEST_FOLDER")
	}
	accuracy, err := run(context.Background(), flag.Arg(0), flag.Arg(1), *epochs)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("test accuracy: %.1f%%\n", 100*accuracy)
}

func run(ctx context.Context, trainFolder, testFolder string, epochs int) (accuracy float32, err error) {
	training, err := open(ctx, engine.Set("data", trainFolder), engine.Set("shuffle", true), engine.Set("shift", 1))
	if err != nil {
		return 0, err
	}
	defer training.Close()
	testing, err := open(ctx, engine.Set("data", testFolder))
	if err != nil {
		return 0, err
	}
	defer testing.Close()

	trainer, err := newTrainer(len(training.Classes()))
	if err != nil {
		return 0, err
	}
	inputs, labels := []string{"image"}, []string{"label"}
	if _, err := train.NewLoop(trainer).RunEpochs(gomlx.NewDataset(ctx, "train", training, inputs, labels), epochs); err != nil {
		return 0, err
	}
	results, err := trainer.Eval(gomlx.NewDataset(ctx, "test", testing, inputs, labels))
	if err != nil {
		return 0, err
	}
	return tensors.ToScalar[float32](results[len(results)-1]), nil // the losses come first
}

func open(ctx context.Context, params ...engine.Param) (*engine.Loader, error) {
	pipeline, err := engine.Parse(recipe, params...)
	if err != nil {
		return nil, err
	}
	return pipeline.Open(ctx)
}

// newTrainer sets up a perceptron with one hidden layer.
func newTrainer(classes int) (*train.Trainer, error) {
	backend, err := simplego.New("")
	if err != nil {
		return nil, err
	}
	model := func(scope *mlcontext.Context, _ any, inputs []*graph.Node) []*graph.Node {
		pixels := graph.Reshape(inputs[0], inputs[0].Shape().Dim(0), -1)
		hidden := activations.Relu(layers.DenseWithBias(scope.In("hidden"), pixels, 128))
		return []*graph.Node{layers.DenseWithBias(scope.In("logits"), hidden, classes)}
	}
	variables := mlcontext.New()
	variables.SetParam(mlcontext.ParamInitialSeed, int64(1))
	optimizer := optimizers.Adam().LearningRate(0.005).Done()
	accuracy := []metrics.Interface{metrics.NewSparseCategoricalAccuracy("accuracy", "acc")}
	return train.NewTrainer(backend, variables, model, losses.SparseCategoricalCrossEntropyLogits, optimizer, nil, accuracy), nil
}
