package ops

import (
	"context"
	"log/slog"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/files"
	"github.com/stoker-ml/stoker/internal/params"
)

func init() {
	Register[imageFolder](Spec{
		Name: "image_folder",
		Doc:  "Reads the images under a folder that has one subfolder for each class, in torchvision's order and with its labels.",
	})
}

type imageFolder struct {
	Root params.Path `param:"root" required:"true" doc:"the folder that holds the class folders, or the images themselves; a path or an s3:// URL"`
	classList
}

func (*imageFolder) Fields() []contract.NamedField { return fileFields }

func (o *imageFolder) Open(ctx context.Context, log *slog.Logger) (contract.Dataset, error) {
	return o.openFolder(ctx, string(o.Root), files.Images, log)
}
