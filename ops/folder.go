package ops

import (
	"context"
	"log/slog"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/diag"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/files"
)

// openFolder opens a root that has one subfolder for each class.
func (c *classList) openFolder(ctx context.Context, root string, medium *files.Medium, log *slog.Logger) (contract.Dataset, error) {
	folders, err := files.ListFolders(ctx, root, medium, log)
	if err != nil {
		return nil, err
	}
	classes, err := c.givenClasses(ctx)
	if err != nil {
		return nil, err
	}
	if classes == nil {
		for _, folder := range folders {
			classes = append(classes, folder.Name)
		}
	}
	labels := labelsOf(classes)
	for i, folder := range folders {
		label, listed := labels[folder.Name]
		if !listed && folder.Count > 0 {
			return nil, unlistedFolder(folder.Name, root, classes)
		}
		folders[i].Label = label
	}
	index := files.IndexFolders(root, folders)
	return readingAhead(fileDataset{index, classes}, index), nil
}

func labelsOf(classes []string) map[string]int {
	labels := make(map[string]int, len(classes))
	for label, name := range classes {
		labels[name] = label
	}
	return labels
}

func unlistedFolder(name, root string, classes []string) error {
	return fault.Errorf(fault.InvalidPipeline, "the folder %q in %s is not one of the given classes; %s", name, root, diag.Suggest(name, classes))
}
