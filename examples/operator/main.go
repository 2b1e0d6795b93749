// This program adds two operators to Stoker from another module, and runs a pipeline that uses them.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/ops"
)

func init() {
	images := []ops.Kind{"image"}
	ops.Register[lift](ops.Spec{Name: "lift", Doc: "Raises every level by a random amount.", Takes: images, Random: true})
	ops.Register[brightest](ops.Spec{Name: "brightest", Doc: "Gives an image's highest level.", Takes: images, Out: "peak"})
}

// lift describes its work as a lookup table, so it runs on the CPU and on the GPU.
type lift struct {
	Most int `param:"most" default:"32" min:"1" max:"255" doc:"the largest rise"`
}

func (*lift) Infer(in ops.Field) (ops.Field, error) { return in, nil }

func (o *lift) Describe(img *ops.Image, random *ops.Random) error {
	rise := random.IntN(o.Most + 1)
	var table [3][256]uint8
	for channel := range table {
		for level := range table[channel] {
			table[channel][level] = uint8(min(level+rise, 255))
		}
	}
	img.Lookup(&table)
	return nil
}

// brightest needs to see the pixels, so it is a plain Go function, which runs on the CPU.
type brightest struct{}

func (*brightest) Infer(ops.Field) (ops.Field, error) {
	return ops.Field{Kind: "tensor", DType: "uint8", Shape: []int{}}, nil
}

func (*brightest) Apply(in, out *ops.Array, _ *ops.Random) error {
	out.Reset("uint8")
	out.Data[0] = 0
	for _, level := range in.Data {
		out.Data[0] = max(out.Data[0], level)
	}
	return nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	pipeline, err := engine.Load("pipeline.yaml")
	if err != nil {
		return err
	}
	loader, err := pipeline.Open(ctx)
	if err != nil {
		return err
	}
	defer loader.Close()
	for batch, err := range loader.Epoch(ctx) {
		if err != nil {
			return err
		}
		fmt.Printf("%v %d\n", batch.Tensor("image").Shape, batch.Tensor("peak").Data)
		batch.Release()
	}
	return nil
}
