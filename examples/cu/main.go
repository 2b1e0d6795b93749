//go:build cuda

// Cu launches a kernel on each batch with gorgonia.org/cu, and prints the mean of each image.
//
//	go run -tags cuda . ../../pipelines/imagenet-val.yaml
package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"os"
	"runtime"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/gpu/cubatch"
)

//go:embed kernel/means.ptx
var ptx string

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: cu PIPELINE, whose output image is float32")
	}
	ctx := context.Background()
	loader := get(get(engine.Load(os.Args[1])).Open(ctx, engine.Device("cuda")))

	runtime.LockOSThread() // a context is current on one thread
	must(cu.SetCurrentContext(get(get(cubatch.Device(loader)).RetainPrimaryCtx())))
	stream := get(cu.MakeStream(cu.NonBlocking))
	kernel := get(get(cu.LoadData(ptx)).Function("means"))

	// The results stay on the device until the end, so the loop never waits for the stream.
	var keys [][]string
	var results []cu.DevicePtr
	for batch, err := range cubatch.Epoch(ctx, loader, stream) {
		must(err)
		images, rows := batch.Pointer("image"), batch.Len()
		length, out := batch.Tensor("image").Shape.Elements()/rows, get(cu.MemAlloc(int64(4*rows)))
		arguments := []unsafe.Pointer{unsafe.Pointer(&images), unsafe.Pointer(&rows), unsafe.Pointer(&length), unsafe.Pointer(&out)}
		must(kernel.Launch(rows, 1, 1, 1, 1, 1, 0, stream, arguments))
		keys, results = append(keys, batch.Strings("key")), append(results, out)
		batch.Release()
	}

	must(stream.Synchronize())
	for i, result := range results {
		means := make([]float32, len(keys[i]))
		must(cu.MemcpyDtoH(unsafe.Pointer(&means[0]), result, int64(4*len(means))))
		for row, key := range keys[i] {
			fmt.Printf("%s\t%v\n", key, means[row])
		}
	}
	must(loader.Close())
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}
