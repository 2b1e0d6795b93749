package main

import (
	"bytes"
	"crypto/sha256"
	"image"
	"image/jpeg"
	"math/rand/v2"
	"time"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/ops"
)

// staged is a run with a known bottleneck.
type staged struct {
	name, bottleneck string
	samples          *samples
	batchSize        int
	extraStep        string
	stepTime         time.Duration
	memoryLimit      string
}

func stagedCases() []staged {
	small := photograph(64)
	return []staged{
		{name: "slow storage", bottleneck: "storage", batchSize: 32,
			samples: &samples{file: small, latency: 4 * time.Millisecond, requests: make(chan struct{}, 16)}},
		{name: "heavy decoding", bottleneck: "decode_image", batchSize: 16, samples: &samples{file: photograph(640)}},
		{name: "slow custom step", bottleneck: "grind", batchSize: 16, samples: &samples{file: small}, extraStep: "grind"},
		{name: "slow trainer", bottleneck: "trainer", batchSize: 32, samples: &samples{file: small}, stepTime: 20 * time.Millisecond},
		{name: "too little memory", bottleneck: "memory", batchSize: 4, samples: &samples{file: photograph(1400)}, memoryLimit: "20MiB"},
	}
}

func (c staged) open(options ...engine.Option) (*engine.Loader, error) {
	graph := []engine.Keys{engine.Op("decode_image"), engine.Op("resize", engine.Keys{"size": []int{32, 32}})}
	if c.extraStep != "" {
		graph = append(graph, engine.Op(c.extraStep))
	}
	pipeline, err := engine.New(engine.Definition{Graph: graph, Outputs: []string{"image"}})
	if err != nil {
		return nil, err
	}
	if c.memoryLimit != "" {
		options = append(options, engine.Setting("memory_limit", c.memoryLimit))
	}
	return pipeline.Open(background, append(options, engine.From(c.samples), engine.Device("cpu"), engine.Setting("batch_size", c.batchSize))...)
}

// samples serves one file many times, like a store with a latency and a limit on requests at once.
type samples struct {
	file     []byte
	latency  time.Duration
	requests chan struct{}
}

func (*samples) Len() int { return 1024 }

func (s *samples) Field(index int, name string) (any, error) {
	if name == "label" {
		return index, nil
	}
	if s.latency > 0 {
		s.requests <- struct{}{}
		time.Sleep(s.latency)
		<-s.requests
	}
	return s.file, nil
}

// photograph is a JPEG file of noise, which is slow to decode.
func photograph(side int) []byte {
	pixels := image.NewRGBA(image.Rect(0, 0, side, side))
	_, _ = rand.NewChaCha8([32]byte{}).Read(pixels.Pix) // it never fails
	var file bytes.Buffer
	check(jpeg.Encode(&file, pixels, nil))
	return file.Bytes()
}

func init() {
	ops.Register[grind](ops.Spec{Name: "grind", Doc: "Hashes an image many times over.", Takes: []ops.Kind{"image"}})
}

type grind struct{}

func (*grind) Infer(in ops.Field) (ops.Field, error) { return in, nil }

func (*grind) Apply(in, out *ops.Array, _ *ops.Random) error {
	out.Set(in)
	for range 400 {
		sum := sha256.Sum256(out.Data)
		copy(out.Data, sum[:])
	}
	return nil
}
