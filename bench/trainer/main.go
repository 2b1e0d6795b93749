// Command trainer takes one epoch through the Go API, for bench/interfaces.py.
// It prints the seconds to the first batch, and the samples a second from there on.
//
// usage: trainer PIPELINE DATA
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/stoker-ml/stoker/engine"
)

func main() {
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, name, data string) error {
	start := time.Now()
	pipeline, err := engine.Load(name, engine.Set("data", data))
	if err != nil {
		return err
	}
	loader, err := pipeline.Open(ctx, engine.Device("cpu"))
	if err != nil {
		return err
	}
	var first time.Time
	samples := 0
	for batch, err := range loader.Epoch(ctx) {
		if err != nil {
			return err
		}
		if first.IsZero() {
			first = time.Now()
		} else {
			samples += batch.Len()
		}
		batch.Release()
	}
	fmt.Println(first.Sub(start).Seconds(), float64(samples)/time.Since(first).Seconds())
	return loader.Close()
}
