package engine_test

import (
	"context"
	"fmt"
	"log"

	"github.com/stoker-ml/stoker/engine"
)

func Example() {
	ctx := context.Background()
	pipeline, err := engine.Load("imagenet-train", engine.Set("data", "../testdata/images"))
	if err != nil {
		log.Fatal(err)
	}
	loader, err := pipeline.Open(ctx, engine.Setting("batch_size", 4))
	if err != nil {
		log.Fatal(err)
	}
	defer loader.Close()

	for batch, err := range loader.Epoch(ctx) {
		if err != nil {
			log.Fatal(engine.ReasonOf(err), err)
		}
		images := batch.Tensor("image")
		fmt.Println(images.DType, []int(images.Shape))
		batch.Release()
		if loader.Position().Step == 2 {
			break
		}
	}

	// A state is saved beside the model's weights, and restored in the next process.
	if err := loader.Restore(loader.State()); err != nil {
		log.Fatal(err)
	}
	fmt.Println("resuming at sample", loader.Position().Offset)
	// Output:
	// float32 [4 3 224 224]
	// float32 [4 3 224 224]
	// resuming at sample 8
}
