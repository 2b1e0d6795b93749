package ops

import (
	"context"
	"log/slog"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/files"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/tensor"
)

func init() {
	Register[pairedFolders](Spec{
		Name: "paired_folders",
		Doc:  "Reads each image under one folder with the mask that has the same path and stem under another. An unmatched file is an error.",
	})
}

type pairedFolders struct {
	Images      params.Path `param:"images" required:"true" doc:"the folder of images, which gives the field data"`
	Masks       params.Path `param:"masks" required:"true" doc:"the folder of masks, which gives the field mask"`
	ImageSuffix string      `param:"image_suffix" doc:"take only images whose names end like this before the extension, such as _leftImg8bit"`
	MaskSuffix  string      `param:"mask_suffix" doc:"the same for masks, such as _gtFine_labelIds"`
}

func (o *pairedFolders) Check() error {
	if o.Images == o.Masks && o.ImageSuffix == o.MaskSuffix {
		return &Mistake{Param: "masks", Message: "images and masks are the same files", Suggestion: "give another folder, or tell them apart with mask_suffix"}
	}
	return nil
}

func (*pairedFolders) Fields() []contract.NamedField {
	return []contract.NamedField{{Name: "data", Field: Field{Kind: tensor.BytesKind}}, {Name: "mask", Field: Field{Kind: tensor.BytesKind}}}
}

func (o *pairedFolders) Open(ctx context.Context, _ *slog.Logger) (contract.Dataset, error) {
	images, masks, err := files.IndexPairs(ctx, files.Side{Root: string(o.Images), Suffix: o.ImageSuffix}, files.Side{Root: string(o.Masks), Suffix: o.MaskSuffix})
	if err != nil {
		return nil, err
	}
	b := new(bundle)
	b.readers = []fieldReader{b.addFiles(images), b.addFiles(masks)}
	return readingAhead(b, b.files...), nil
}
