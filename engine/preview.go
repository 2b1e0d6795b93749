package engine

import (
	"cmp"
	"context"
	"image"
	"slices"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/preview"
)

const maxPreviewed = 256

// Preview draws the first samples of the first epoch as a contact sheet, with normalizing undone
// and with their labels, boxes, masks and keypoints. Audio is drawn as a waveform, a spectrogram as a heat map,
// and any other array with two or more axes as its middle slice.
func (p *Pipeline) Preview(ctx context.Context, count int, options ...Option) (_ image.Image, err error) {
	if count < 1 || count > maxPreviewed {
		return nil, fault.Errorf(InvalidPipeline, "a preview shows 1 to %d samples, not %d", maxPreviewed, count)
	}
	if !slices.ContainsFunc(p.plan.Outputs, preview.Drawable) {
		return nil, fault.Errorf(InvalidPipeline, "the pipeline has no output that can be drawn: no image, audio, spectrogram or array "+
			"with two or more axes; stoker run --max-batches 1 --out DIR writes its numbers")
	}
	batchSize := 1 // so that images of different sizes can be seen too
	if len(p.plan.BatchSteps) > 0 {
		batchSize = min(count, p.plan.Settings.BatchSize)
	}
	loader, err := p.Open(ctx, append(slices.Clip(options), Device("cpu"), Setting("batch_size", batchSize), Setting("last_batch", "uneven"))...)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, loader.Close()) }()
	var samples [][]preview.Tile
	for batch, err := range loader.Epoch(ctx) {
		if err != nil {
			return nil, err
		}
		samples = append(samples, batch.tiles()...)
		if batch.Release(); len(samples) >= count {
			break
		}
	}
	if len(samples) == 0 {
		return nil, fault.Errorf(InvalidPipeline, "the pipeline gives no sample to draw")
	}
	return preview.Sheet(samples[:min(count, len(samples))]), nil
}

func (b *Batch) tiles() (samples [][]preview.Tile) {
	for number, key := range b.Strings("key") {
		row := preview.Row{Outputs: b.config.Plan.Outputs, Tensors: b.outputs, Number: number, Key: key, Classes: b.config.Dataset.Classes()}
		for _, texts := range b.source.Texts {
			row.Texts = append(row.Texts, texts[number])
		}
		if b.source.Valid[number] {
			samples = append(samples, row.Tiles())
		}
	}
	return samples
}
