package plan

import (
	"encoding/binary"
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/npy"
	"github.com/stoker-ml/stoker/internal/primitive"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Output is one tensor of a batch.
type Output struct {
	*Value
	// Parts is what fills one row: the value, or its views.
	Parts []*Value
	// Store writes the images that the output is made from. It is nil for one that is copied from arrays.
	Store *primitive.Store
	// Owner is the image that an annotation must fit.
	Owner *Value
	// Padding is one element, if rows of different shapes are to be padded with it, to a multiple of Multiple.
	Padding  []byte
	Multiple int
	// Measured is set for an output that holds the shape of another before padding.
	Measured *Value
}

func (s *scope) resolveOutputs() {
	var nodes, unknown []*yaml.Node
	var names []string
	for _, node := range s.file.Outputs {
		value := s.named[node.Value]
		switch {
		case slices.Contains(carried, node.Value):
		case slices.Contains(names, node.Value):
			s.file.Report.Add(node, fmt.Sprintf("%q is listed twice", node.Value), "remove one")
		case value == nil:
			unknown = append(unknown, node)
		case value.Kind == tensor.BytesKind:
			s.file.Report.Add(node, fmt.Sprintf("the field %q holds a file's bytes, which cannot be batched", value.Name), kindAdvice(value)+", and output image")
		case value.Kind == tensor.TextKind:
			s.Texts = append(s.Texts, value)
		case value.Kind != "":
			s.Outputs, nodes = append(s.Outputs, Output{Value: value, Parts: value.Parts()}), append(nodes, node)
		}
		names = append(names, node.Value)
	}
	for i, node := range nodes {
		if s.Outputs[i].Annotates() {
			s.Outputs[i].Owner = s.findOwner(s.Outputs[i].Value, node)
		}
	}
	for i, node := range nodes {
		s.checkRows(s.Outputs[i], node)
	}
	for _, step := range s.padders {
		s.pad(step, len(nodes))
	}
	for _, node := range unknown {
		if !slices.ContainsFunc(s.Outputs, func(o Output) bool { return o.Name == node.Value }) {
			s.find(node) // which reports it
		}
	}
	s.bindOutputs(s.BatchSteps)
}

// pad applies a pad_batch step to the first count outputs, and adds their shapes.
func (s *scope) pad(step *Step, count int) {
	padder := step.Operator.(contract.Padder)
	var listed []*Value
	for _, node := range step.In {
		listed = append(listed, s.find(node))
	}
	for i := range count {
		output := &s.Outputs[i]
		if output.Padding != nil || listed != nil && !slices.Contains(listed, output.Value) {
			continue
		}
		fill, multiple := padder.Padding(output.Field)
		if s.checkMultiple(step, output.Parts[0], multiple); output.Shape.Elements() != tensor.Varies {
			continue
		}
		name := output.Name + "_shape"
		output.Multiple, output.Padding = multiple, element(fill, output.DType)
		switch {
		case output.Padding == nil:
			s.blame(step.Step, "fill", fmt.Sprintf("%q is %s, which cannot hold this fill", output.Name, output.DType), "pad it in a step of its own, with in")
		case output.Rendered() && (output.stacked() || output.DType == tensor.Uint16):
			s.blame(step.Step, "", fmt.Sprintf("%q cannot be padded, being views or a 16-bit image", output.Name), "crop it to one size")
		case s.named[name] != nil:
			s.blame(step.Step, "", fmt.Sprintf("pad_batch adds %q, and a field has that name", name), "rename the field")
		}
		shape := &Value{Name: name, Role: Observed, Step: step, Input: output.Value,
			Field: tensor.Field{Kind: tensor.TensorKind, DType: tensor.Int64, Shape: tensor.Shape{len(output.Parts[0].Shape)}}}
		if output.stacked() {
			shape.Shape = slices.Insert(shape.Shape, 0, len(output.Parts))
		}
		s.Outputs = append(s.Outputs, Output{Value: shape, Parts: output.Parts, Measured: output.Value})
	}
}

// checkMultiple reports an image with a side that never varies, and so is not padded, although it is no multiple.
func (s *scope) checkMultiple(step *Step, image *Value, multiple int) {
	if !image.Rendered() {
		return
	}
	for _, side := range image.Shape[image.heightAxis():][:2] {
		if side != tensor.Varies && side%multiple != 0 {
			s.blame(step.Step, "multiple", fmt.Sprintf("%q has a fixed side of %d, which is not a multiple of %d", image.Name, side, multiple),
				"only lengths that vary are padded, so resize or pad it to a multiple")
			return
		}
	}
}

// element encodes a number, or returns nil if the type cannot hold it.
func element(value float64, dtype tensor.DType) []byte {
	bits, err := npy.Bits(value, dtype)
	if err != nil {
		return nil
	}
	return binary.LittleEndian.AppendUint64(nil, bits)[:dtype.Size()]
}
