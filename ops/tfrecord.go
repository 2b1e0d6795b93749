package ops

import (
	"context"
	"log/slog"

	"github.com/stoker-ml/stoker/internal/container"
	"github.com/stoker-ml/stoker/internal/contract"
)

func init() {
	Register[tfrecord](Spec{
		Name: "tfrecord",
		Doc:  "Reads TFRecord files of tf.Example records, plain or compressed, and verifies their checksums. Features are its fields.",
	})
}

type tfrecord struct{ containerSource }

var tfrecordFields = imageAndLabel([]string{"image/encoded", "image", "image_raw"}, []string{"image/class/label", "label"})

func (o *tfrecord) Fields() []contract.NamedField { return o.fieldsOr(tfrecordFields).named() }

func (o *tfrecord) Open(ctx context.Context, log *slog.Logger) (contract.Dataset, error) {
	return o.open(ctx, log, container.TFRecord(), tfrecordFields)
}
