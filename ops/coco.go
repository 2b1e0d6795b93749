package ops

import (
	"context"
	"io"
	"log/slog"
	"slices"

	"github.com/stoker-ml/stoker/internal/coco"
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/files"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/storage"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[cocoSource](Spec{
		Name: "coco",
		Doc:  "Reads images with annotations in COCO's instance format: boxes, and for each its label, crowd flag, mask and keypoints.",
	})
}

type cocoSource struct {
	Images      params.Path `param:"images" required:"true" doc:"the folder where each file_name starts"`
	Annotations params.Path `param:"annotations" required:"true" doc:"the JSON file, such as instances_train2017.json"`
	Labels      string      `param:"labels" decides:"true" default:"ids" enum:"ids,from_0,from_1" doc:"the categories' own ids, or their places in order of id, counted from 0 or from 1"`
	Crowds      bool        `param:"crowds" decides:"true" default:"true" doc:"keep the objects marked iscrowd"`
	SkipEmpty   bool        `param:"skip_empty" default:"false" doc:"leave out the images that have no objects"`
}

// Fields is in the order of the readers that Open lists.
func (*cocoSource) Fields() []contract.NamedField {
	const some = tensor.Varies
	return []contract.NamedField{
		{Name: "data", Field: Field{Kind: tensor.BytesKind}},
		{Name: "boxes", Field: Field{Kind: tensor.BoxesKind, DType: tensor.Float32, Shape: tensor.Shape{some, 4}}},
		{Name: "label", Field: Field{Kind: tensor.TensorKind, DType: tensor.Int64, Shape: tensor.Shape{some}, Per: "boxes"}},
		{Name: "crowd", Field: Field{Kind: tensor.TensorKind, DType: tensor.Bool, Shape: tensor.Shape{some}, Per: "boxes"}},
		{Name: "masks", Field: Field{Kind: tensor.MaskKind, DType: tensor.Uint8, Shape: tensor.Shape{some, some, some}, Per: "boxes"}},
		{Name: "keypoints", Field: Field{Kind: tensor.KeypointsKind, DType: tensor.Float32, Shape: tensor.Shape{some, some, 3}, Per: "boxes"}},
		{Name: "image_id", Field: Field{Kind: tensor.TensorKind, DType: tensor.Int64, Shape: tensor.Shape{}}},
	}
}

func (o *cocoSource) Open(ctx context.Context, log *slog.Logger) (contract.Dataset, error) {
	c := &cocoFields{name: storage.Redact(string(o.Annotations))}
	err := files.Stream(ctx, string(o.Annotations), func(text io.Reader, _ int64) (err error) {
		c.Index, err = coco.Read(text)
		return blameFile(c.name+": ", err)
	})
	if err != nil {
		return nil, err
	}
	if c.Vanished > 0 {
		log.Warn("objects whose boxes have no area inside their images are left out", "count", c.Vanished, "file", c.name)
	}
	if o.filter(c.Index); len(c.Images) == 0 {
		return nil, fault.Errorf(fault.SourceUnavailable, "%s lists no images, or with skip_empty none that has an object", c.name)
	}
	var keys files.Keys
	for _, img := range c.Images {
		keys.Add(img.File)
	}
	c.labels = o.number(c.Categories)
	b := &bundle{classes: c.classNames(), label: c.rarestLabels(), held: c.Memory()}
	b.readers = []fieldReader{
		b.addFiles(keys.Index(string(o.Annotations), string(o.Images))),
		c.readBoxes, c.readLabels, c.readCrowds, c.readMasks, c.readKeypoints, c.readID,
	}
	return readingAhead(b, b.files...), nil
}

func (o *cocoSource) filter(index *coco.Index) {
	for i, img := range index.Images {
		index.Images[i].Objects = slices.DeleteFunc(img.Objects, func(object coco.Object) bool { return object.Crowd && !o.Crowds })
	}
	index.Images = slices.DeleteFunc(index.Images, func(img coco.Image) bool { return o.SkipEmpty && len(img.Objects) == 0 })
}

// number gives each category its label.
func (o *cocoSource) number(categories []coco.Category) []int64 {
	labels := make([]int64, len(categories))
	for place, category := range categories {
		labels[place] = map[string]int64{"ids": category.ID, "from_0": int64(place), "from_1": int64(place) + 1}[o.Labels]
	}
	return labels
}

// blameFile makes an error that has no reason yet the fault of a file's content.
func blameFile(prefix string, err error) error {
	if fault.ReasonOf(err) != fault.Internal {
		return err
	}
	return fault.Errorf(fault.InvalidPipeline, "%s%v", prefix, err)
}
