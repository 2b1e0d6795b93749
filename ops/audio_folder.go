package ops

import (
	"context"
	"log/slog"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/files"
	"github.com/stoker-ml/stoker/internal/params"
)

func init() {
	Register[audioFolder](Spec{
		Name: "audio_folder",
		Doc:  "Reads the audio files under a folder, at any depth. Each subfolder is a class, such as a speaker or a word.",
	})
}

type audioFolder struct {
	Root params.Path `param:"root" required:"true" doc:"the folder that holds the class folders, or the audio files themselves; a path or an s3:// URL"`
	classList
}

func (*audioFolder) Fields() []contract.NamedField { return fileFields }

func (o *audioFolder) Open(ctx context.Context, log *slog.Logger) (contract.Dataset, error) {
	return o.openFolder(ctx, string(o.Root), files.Audio, log)
}
