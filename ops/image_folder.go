package ops

import (
	"context"
	"log/slog"
	"slices"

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
	Root        params.Path `param:"root" required:"true" doc:"the folder that holds the class folders, or the images themselves; a path or an s3:// URL"`
	Classes     []string    `param:"classes" doc:"the class names in label order; by default the sorted subfolders"`
	ClassesFile params.Path `param:"classes_file" doc:"a file with those names, one to a line, as stoker classes prints them"`
}

func (o *imageFolder) Check() error {
	if o.Classes != nil && o.ClassesFile != "" {
		return &Mistake{Param: "classes_file", Message: "classes and classes_file are both given", Suggestion: "keep one of them"}
	}
	return nil
}

func (*imageFolder) Fields() []NamedField { return fileFields }

func (o *imageFolder) Open(ctx context.Context, log *slog.Logger) (Dataset, error) {
	folders, err := files.ListImages(ctx, string(o.Root), log)
	if err != nil {
		return nil, err
	}
	classes, err := o.classNames(folders)
	if err != nil {
		return nil, err
	}
	labels := make(map[string]int, len(classes))
	for label, name := range classes {
		if _, repeated := labels[name]; repeated {
			return nil, fault.Errorf(fault.InvalidPipeline, "the class %q is listed twice", name)
		}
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

func (o *imageFolder) classNames(folders []files.Folder) ([]string, error) {
	names := slices.Clone(o.Classes)
	if o.ClassesFile != "" {
		text, err := files.ReadText(string(o.ClassesFile))
		for line := range text.Lines() {
			names = append(names, line.Text)
		}
		return names, err
	}
	if names == nil {
		for _, folder := range folders {
			names = append(names, folder.Name)
		}
	}
	return names, nil
}
