package ops

import (
	"context"
	"log/slog"

	"github.com/stoker-ml/stoker/internal/diag"
	"github.com/stoker-ml/stoker/internal/fault"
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

func (*imageFolder) Fields() []NamedField { return fileFields }

func (o *imageFolder) Open(ctx context.Context, log *slog.Logger) (Dataset, error) {
	folders, err := files.ListImages(ctx, string(o.Root), log)
	if err != nil {
		return nil, err
	}
	classes, err := o.givenClasses()
	if err != nil {
		return nil, err
	}
	if classes == nil {
		for _, folder := range folders {
			classes = append(classes, folder.Name)
		}
	}
	labels := make(map[string]int, len(classes))
	for label, name := range classes {
		labels[name] = label
	}
	for i, folder := range folders {
		label, listed := labels[folder.Name]
		if !listed && folder.Count > 0 {
			return nil, fault.Errorf(fault.InvalidPipeline, "the folder %q in %s is not one of the given classes; %s",
				folder.Name, o.Root, diag.Suggest(folder.Name, classes))
		}
		folders[i].Label = label
	}
	index := files.IndexFolders(string(o.Root), folders)
	return readingAhead(fileDataset{index, classes}, index), nil
}
