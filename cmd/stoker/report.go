package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/stoker-ml/stoker/engine"
)

// maxReportSize is the most that Kubernetes keeps of a termination log.
const maxReportSize = 4096

// listed is the most epochs and bad samples that a report names.
const listed = 10

// report is the outcome of a run.
type report struct {
	Reason     engine.Reason `json:"reason"`
	Retryable  bool          `json:"retryable"`
	ExitStatus int           `json:"exit_status"`
	Message    string        `json:"message,omitempty"`
	// Samples counts valid samples only.
	Samples    int                   `json:"samples"`
	Skipped    int                   `json:"skipped"`
	Batches    int                   `json:"batches"`
	Seconds    float64               `json:"seconds"`
	Device     string                `json:"device,omitempty"`
	Rank       int                   `json:"rank"`
	WorldSize  int                   `json:"world_size"`
	Position   engine.Position       `json:"position"`
	PeakMemory int64                 `json:"peak_memory_bytes,omitempty"`
	FirstBatch *stretch              `json:"first_batch,omitempty"`
	Epochs     []stretch             `json:"epochs,omitempty"`
	BadSamples []*engine.SampleError `json:"bad_samples,omitempty"`

	start time.Time
}

type stretch struct {
	Epoch   int     `json:"epoch"`
	Samples int     `json:"samples"`
	Seconds float64 `json:"seconds"`
}

func (r *report) begin(loader *engine.Loader) {
	r.Rank, r.WorldSize = loader.Rank()
	r.Device, r.start = loader.Device(), time.Now()
}

// addBatch returns the number of valid samples.
func (r *report) addBatch(batch *engine.Batch) (samples int) {
	for _, valid := range engine.Elements[bool](batch.Tensor("valid")) {
		if valid {
			samples++
		}
	}
	if r.Batches == 0 {
		r.FirstBatch = &stretch{batch.Position().Epoch, samples, time.Since(r.start).Seconds()}
	}
	r.Batches, r.Samples = r.Batches+1, r.Samples+samples
	if len(r.BadSamples) < listed {
		r.BadSamples = append(r.BadSamples, batch.Skipped()...)
	}
	return samples
}

// addEpoch keeps the first epoch and the latest ones.
func (r *report) addEpoch(epoch, samples int, elapsed time.Duration) {
	if len(r.Epochs) == listed {
		r.Epochs = append(r.Epochs[:1], r.Epochs[2:]...)
	}
	r.Epochs = append(r.Epochs, stretch{epoch, samples, elapsed.Seconds()})
}

func (r *report) end(loader *engine.Loader) {
	r.Seconds, r.Skipped = time.Since(r.start).Seconds(), loader.Skipped()
}

func (r *report) summary() string {
	text := fmt.Sprintf("%s in %s, %.2f s, %s on %s", plural(r.Samples, "sample"), plural(r.Batches, "batch"),
		r.Seconds, rate(int64(r.Samples), time.Duration(r.Seconds*float64(time.Second))), r.Device)
	if r.Skipped > 0 {
		text += fmt.Sprintf(", %d skipped", r.Skipped)
	}
	return text
}

// write writes in place, because a termination log is a mount point that cannot be renamed over.
func (r *report) write(path string, outcome error) error {
	r.Reason, r.PeakMemory = engine.ReasonOf(outcome), peakMemory()
	r.Retryable, r.ExitStatus = r.Reason.Retryable(), exitStatuses[r.Reason]
	if outcome != nil {
		r.Message = outcome.Error()
	}
	if bad, isBad := errors.AsType[*engine.SampleError](outcome); isBad {
		r.BadSamples = append([]*engine.SampleError{bad}, r.BadSamples...)
	}
	r.BadSamples = r.BadSamples[:min(len(r.BadSamples), listed)]
	for {
		encoded, err := json.Marshal(r)
		switch {
		case err != nil:
			return err
		case len(encoded) < maxReportSize:
			return os.WriteFile(path, append(encoded, '\n'), 0o666)
		case len(r.BadSamples) > 0:
			r.BadSamples = r.BadSamples[:len(r.BadSamples)-1]
		default:
			r.Message = r.Message[:len(r.Message)/2]
		}
	}
}
