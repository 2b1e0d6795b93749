package ops

import (
	"context"
	"log/slog"

	"github.com/stoker-ml/stoker/internal/container"
	"github.com/stoker-ml/stoker/internal/contract"
)

func init() {
	Register[webdataset](Spec{
		Name: "webdataset",
		Doc:  "Reads tar shards, plain or compressed. The members that share a name up to its first dot are one sample, and their suffixes are its fields.",
	})
}

type webdataset struct{ containerSource }

var webdatasetFields = imageAndLabel([]string{"jpg", "jpeg", "png", "webp"}, []string{"cls"})

func (o *webdataset) Fields() []contract.NamedField { return o.fieldsOr(webdatasetFields).named() }

func (o *webdataset) Open(ctx context.Context, log *slog.Logger) (contract.Dataset, error) {
	return o.open(ctx, log, container.Tar(), webdatasetFields)
}
