package ops

import (
	"context"
	"log/slog"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
)

func init() {
	Register[external](Spec{
		Name: "external",
		Doc:  "Takes its samples from the Go program that opens the pipeline, with engine.From or engine.FromStream.",
	})
}

type external struct {
	Declared fieldList `param:"fields" decides:"true" default:"{data: {}, label: {}}" accepts:"a mapping from names, each to {kind, dtype, shape}" doc:"what each sample has"`
}

func (o *external) Fields() []contract.NamedField { return o.Declared.named() }

// Open fails, since the engine opens the caller's samples in its place.
func (*external) Open(context.Context, *slog.Logger) (contract.Dataset, error) {
	return nil, fault.Errorf(fault.InvalidPipeline, "the source is external, so a Go program must supply the samples with engine.From or engine.FromStream")
}
