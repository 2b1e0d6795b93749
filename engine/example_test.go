package engine_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"os"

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

func ExampleNew() {
	pipeline, err := engine.New(engine.Definition{
		Settings: engine.Keys{"batch_size": 16, "device": "cpu"},
		Source:   engine.Op("image_folder", engine.Keys{"root": "../testdata/tiny"}),
		Graph:    []engine.Keys{engine.Op("decode_image"), engine.Op("flip", engine.Keys{"p": 0.5})},
		Outputs:  []string{"image", "label"},
	})
	if err != nil {
		log.Fatal(err)
	}
	loader, err := pipeline.Open(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	defer loader.Close()
	fmt.Println(loader.Len(), "batches of", len(loader.Classes()), "classes")
	// Output: 4 batches of 4 classes
}

// squares is a dataset of its caller's own.
type squares struct{}

func (squares) Len() int                               { return 5 }
func (squares) Field(index int, _ string) (any, error) { return float32(index * index), nil }

func ExampleFrom() {
	pipeline, err := engine.Parse(`{source: {op: external, fields: {area: {dtype: float32}}}, outputs: [area], device: cpu}`)
	if err != nil {
		log.Fatal(err)
	}
	loader, err := pipeline.Open(context.Background(), engine.From(squares{}))
	if err != nil {
		log.Fatal(err)
	}
	defer loader.Close()
	for batch, err := range loader.Epoch(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(engine.Elements[float32](batch.Tensor("area")))
		batch.Release()
	}
	// Output: [0 1 4 9 16]
}

func ExampleFromStream() {
	words := func(context.Context, int) iter.Seq2[engine.Sample, error] {
		return func(yield func(engine.Sample, error) bool) {
			for _, word := range []string{"keep", "it", "fed"} {
				if !yield(engine.Sample{"word": word}, nil) {
					return
				}
			}
		}
	}
	pipeline, err := engine.Parse(`{source: {op: external, fields: {word: {kind: text}}}, outputs: [word], batch_size: 2}`)
	if err != nil {
		log.Fatal(err)
	}
	loader, err := pipeline.Open(context.Background(), engine.FromStream(words))
	if err != nil {
		log.Fatal(err)
	}
	defer loader.Close()
	for batch, err := range loader.Epoch(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(batch.Strings("word"))
		batch.Release()
	}
	// Output:
	// [keep it]
	// [fed]
}

func ExamplePipeline_Processor() {
	pipeline, err := engine.Parse(`
graph: [{op: decode_image}, {op: resize, size: 256}, {op: center_crop, size: 224}, {op: normalize}]
outputs: [image]`)
	if err != nil {
		log.Fatal(err)
	}
	processor, err := pipeline.Processor()
	if err != nil {
		log.Fatal(err)
	}
	defer processor.Close()

	upload, err := os.ReadFile("../testdata/tiny/star/00.png")
	if err != nil {
		log.Fatal(err)
	}
	batch, err := processor.Process(context.Background(), upload)
	if err != nil {
		log.Fatal(err)
	}
	defer batch.Release()
	fmt.Println(batch.Tensor("image").Shape)

	_, err = processor.Process(context.Background(), []byte("<html>"))
	fmt.Println(engine.ReasonOf(err))
	// Output:
	// [1, 3, 224, 224]
	// bad_sample
}

func ExampleLoader_Set() {
	pipeline, err := engine.New(engine.Definition{
		Params:  engine.Keys{"size": 16},
		Source:  engine.Op("image_folder", engine.Keys{"root": "../testdata/tiny"}),
		Graph:   []engine.Keys{engine.Op("decode_image"), engine.Op("random_resized_crop", engine.Keys{"size": engine.Ref("size")})},
		Outputs: []string{"image"},
	})
	if err != nil {
		log.Fatal(err)
	}
	loader, err := pipeline.Open(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	defer loader.Close()
	for _, size := range []int{16, 24} {
		if err := loader.Set(engine.Set("size", size)); err != nil {
			log.Fatal(err)
		}
		for batch, err := range loader.Epoch(context.Background()) {
			if err != nil {
				log.Fatal(err)
			}
			fmt.Println(batch.Tensor("image").Shape)
			batch.Release()
		}
	}
	// Output:
	// [64, 16, 16, 3]
	// [64, 24, 24, 3]
}

func ExampleElements() {
	pipeline, err := engine.Load("cifar10", engine.Set("data", "../testdata/tiny"))
	if err != nil {
		log.Fatal(err)
	}
	loader, err := pipeline.Open(context.Background(), engine.Device("cpu"))
	if err != nil {
		log.Fatal(err)
	}
	defer loader.Close()
	for batch, err := range loader.Epoch(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		pixels, labels := engine.Elements[float32](batch.Tensor("image")), engine.Elements[int64](batch.Tensor("label"))
		fmt.Println(len(pixels), len(labels))
		batch.Release()
	}
	// Output: 196608 64
}
