package ops

import (
	"context"
	"log/slog"

	"github.com/stoker-ml/stoker/internal/container"
	"github.com/stoker-ml/stoker/internal/contract"
)

func init() {
	Register[parquet](Spec{
		Name: "parquet",
		Doc:  "Reads Parquet files, such as Hugging Face's exports with their class names. Columns are its fields, and only those are read.",
	})
}

type parquet struct{ containerSource }

var parquetFields = imageAndLabel([]string{"image", "img"}, []string{"label"})

func (o *parquet) Fields() []contract.NamedField { return o.fieldsOr(parquetFields).named() }

func (o *parquet) Open(ctx context.Context, log *slog.Logger) (contract.Dataset, error) {
	return o.open(ctx, log, container.Parquet(), parquetFields)
}
