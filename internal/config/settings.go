package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/params"
)

// Settings are the top-level keys that a caller may override. A zero number stands for auto.
type Settings struct {
	BatchSize         int             `param:"batch_size" default:"64" min:"1" max:"1048576" doc:"samples in a batch, on each rank"`
	LastBatch         order.LastBatch `param:"last_batch" default:"partial" enum:"partial,drop,pad,uneven" doc:"what becomes of an epoch's remainder"`
	Seed              int64           `param:"seed" default:"0" doc:"decides the order and every random draw"`
	Device            string          `param:"device" default:"auto" doc:"where batches go: auto, cpu, cuda or cuda:N"`
	OnError           string          `param:"on_error" default:"fail" enum:"fail,skip" doc:"what a bad sample does to the run"`
	MaxSkips          int             `param:"max_skips" default:"auto" min:"1" doc:"the most samples that a rank may skip in an epoch"`
	Shard             bool            `param:"shard" default:"true" doc:"false makes every rank read everything"`
	Workers           int             `param:"workers" default:"auto" min:"1" max:"1024" doc:"threads that read, decode and augment"`
	Prefetch          int             `param:"prefetch" default:"auto" min:"1" max:"1024" doc:"batches prepared ahead of the trainer"`
	MemoryLimit       params.Bytes    `param:"memory_limit" default:"auto" doc:"bounds buffers, queues and caches"`
	DeviceMemoryLimit params.Bytes    `param:"device_memory_limit" default:"auto" doc:"bounds the memory that a loader takes on its GPU"`
	SeekIndex         bool            `param:"seek_index" default:"true" doc:"remember places in JPEG files, so that later epochs jump to the crop"`
	Fuse              bool            `param:"fuse" default:"true" doc:"false decodes whole images and runs each step alone, which gives the same bytes slowly"`
}

var deviceName = regexp.MustCompile(`^(auto|cpu|cuda(:\d{1,4})?)$`)

// Check validates what the tags cannot express.
func (s *Settings) Check() error {
	if s.Device = strings.ToLower(s.Device); !deviceName.MatchString(s.Device) {
		return &params.Mistake{Param: "device", Message: fmt.Sprintf("device cannot be %q", s.Device), Suggestion: "choose from auto, cpu, cuda, cuda:N"}
	}
	return nil
}

// DeviceOrdinal returns the N of cuda:N, if the device is named that way.
func (s *Settings) DeviceOrdinal() (ordinal int, named bool) {
	ordinal, err := strconv.Atoi(strings.TrimPrefix(s.Device, "cuda:"))
	return ordinal, err == nil
}
