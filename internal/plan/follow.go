package plan

import (
	"fmt"
	"maps"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/config"
	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// attachFollowers makes annotations move with the images of a geometric step: those that the step
// lists, and, where it rewrites an image under its own name, all that belong to that image.
func (s *scope) attachFollowers(step *Step, listed []*Value) {
	leaders := slices.Clone(step.Writes)
	for _, leader := range leaders {
		if leader.Role != Transformed && (leader.Role != Computed || !leader.Input.Rendered()) {
			continue
		}
		if leader.Kind == tensor.ImageKind && leader.Role == Transformed {
			listed = slices.DeleteFunc(listed, func(value *Value) bool { return s.follow(leader, value, true) })
			for _, name := range slices.Sorted(maps.Keys(s.named)) {
				taken := slices.ContainsFunc(append(step.Writes, listed...), func(v *Value) bool { return v.Name == name || v.Input.Name == name })
				if input := s.named[name]; input.Annotates() && input.Role != Stacked && !taken && leader.Name == leader.Input.Name {
					s.follow(leader, &Value{Name: name, Step: step, Input: input}, false)
				}
			}
			s.linkRows(leader)
			s.checkBoxes(leader, len(leaders))
		}
		leader.frame = leader // a mask that is moved by itself belongs to no image from here on, and nothing follows a Go function
	}
	for _, stray := range listed {
		if leaders[0].Role == Computed {
			s.blame(step.Step, "in", fmt.Sprintf("%q cannot follow %s, which is a plain Go function", stray.Input.Name, step.Spec.Name), "give the operator a Describe method")
		} else if leaders[0].Kind != "" {
			s.blame(step.Step, "in", fmt.Sprintf("%q does not lie on any image that this step reads", stray.Input.Name), "list it in each geometric step of its image")
		}
		step.Writes = append(step.Writes, stray)
	}
}

// follow attaches value to leader if its input lies on the leader's.
func (s *scope) follow(leader, value *Value, listed bool) bool {
	if !s.liesOn(value.Input, leader.Input, listed) {
		return false
	}
	value.Role, value.Leader, value.Field, value.frame = Followed, leader, value.Input.Field, leader
	value.Of, value.Random, value.Shape = leader.Name, leader.Random || value.Input.Random, slices.Clone(value.Shape)
	if value.Kind == tensor.MaskKind {
		copy(value.Shape[len(value.Shape)-2:], leader.Shape[:2])
	}
	if value.Kind == tensor.BoxesKind || value.Per != "" {
		value.Shape[0] = tensor.Varies
	}
	leader.Followers, leader.Step.Writes = append(leader.Followers, value), append(leader.Step.Writes, value)
	return true
}

// liesOn reports whether an annotation fits an image. Unless a step lists it, it must also belong to that image.
func (s *scope) liesOn(annotation, image *Value, listed bool) bool {
	if image.frame == nil {
		return false
	}
	owner, frame := s.placeOf(annotation)
	if frame == nil {
		return listed && !image.frame.moved() // listing it settles whose it is
	}
	return frame == image.frame && (listed || owner == image.Name)
}

// moved reports whether a frame may come from a geometric step, rather than straight from a file.
func (v *Value) moved() bool { return v.Role == Chosen || v.Step != nil && v.Step.Spec.Geometric }

// checkBoxes reports a step that goes by an image's boxes, if it has none to go by, or would treat several images differently.
func (s *scope) checkBoxes(leader *Value, images int) {
	step := leader.Step
	if _, seeks := step.Operator.(contract.BoxSeeker); !seeks || s.unsure {
		return
	}
	if images > 1 || !slices.ContainsFunc(leader.Followers, func(v *Value) bool { return v.Kind == tensor.BoxesKind }) {
		s.blame(step.Step, "in", step.Spec.Name+" needs one image, with boxes that follow it", "list the image and its boxes in in, or use random_resized_crop")
	}
}

// linkRows points each follower that has a row for each box at those boxes.
func (s *scope) linkRows(leader *Value) {
	for _, value := range leader.Followers {
		if value.Per == "" {
			continue
		}
		at := slices.IndexFunc(leader.Followers, func(other *Value) bool { return other.Input.Name == value.Per && other.Kind == tensor.BoxesKind })
		if at < 0 {
			s.blame(leader.Step.Step, "in", fmt.Sprintf("%q has a row for each of %q, which this step does not move", value.Input.Name, value.Per), "list both in in")
			continue
		}
		value.Boxes, value.Per = leader.Followers[at], leader.Followers[at].Name
	}
}

// placeOf returns the image that an annotation belongs to, by name, and the frame that it lies in.
// One that has not moved yet lies on its image as decoded. The frame is nil if that is unclear.
func (s *scope) placeOf(annotation *Value) (owner string, frame *Value) {
	if annotation.frame != nil {
		return annotation.Of, annotation.frame
	}
	if annotation.Of == "" && s.imageCount() > 1 {
		return "", nil
	}
	for _, value := range s.Values {
		if value.frame == value && value.Kind == tensor.ImageKind && (annotation.Of == "" || annotation.Of == value.Name) {
			return value.Name, value
		}
	}
	return "", nil
}

// imageCount is the number of images that the whole graph reads or decodes.
func (s *scope) imageCount() (count int) {
	for _, value := range s.Values {
		if value.Role == Read && value.Kind == tensor.ImageKind {
			count++
		}
	}
	var visit func([]config.Step)
	visit = func(steps []config.Step) {
		for _, step := range steps {
			if step.Spec != nil && step.Spec.Out == "image" {
				count += max(len(step.In), 1)
			}
			for _, branch := range step.Branches {
				visit(branch)
			}
		}
	}
	visit(s.file.Steps)
	return count
}

// findOwner returns the output image that an annotation lies on. It is a mistake if there are
// output images and it lies on none, since a trainer would take it to fit one of them.
func (s *scope) findOwner(annotation *Value, at *yaml.Node) *Value {
	part := annotation.Parts()[0]
	owner, frame := s.placeOf(part)
	if frame != nil && frame.Kind == tensor.MaskKind {
		return nil
	}
	var images []string
	for _, output := range s.outputImages() {
		if images = append(images, output.Name); output.Parts[0].frame == frame {
			return output.Parts[0]
		}
	}
	switch {
	case images == nil || s.unsure:
	case frame == nil:
		s.file.Report.Add(at, fmt.Sprintf("it is unclear which image %q belongs to", annotation.Name),
			fmt.Sprintf("say so where it is declared, with of: %s, or list it with its image in a step's in", images[0]))
	default:
		s.file.Report.Add(at, fmt.Sprintf("%q has not followed the geometric steps of %q", annotation.Name, images[0]),
			fmt.Sprintf("decode it before them, and where a step gives %s a new name, list both in its in and out", owner))
	}
	return nil
}

// outputImages are the outputs that annotations may lie on. A tensor that a Go function made of an image counts only if there is no other.
func (s *scope) outputImages() []Output {
	images := slices.DeleteFunc(slices.Clone(s.Outputs), func(o Output) bool { return o.frame == nil || o.Annotates() })
	if slices.ContainsFunc(images, Output.Rendered) {
		return slices.DeleteFunc(images, func(o Output) bool { return !o.Rendered() })
	}
	return images
}

// checkRows reports an output with a row for each box, if the output of those boxes has been through other steps.
func (s *scope) checkRows(rows Output, at *yaml.Node) {
	for _, boxes := range s.Outputs {
		if boxes.Name == rows.Per && boxes.Owner != nil && rows.Owner != nil && boxes.Owner != rows.Owner {
			s.file.Report.Add(at, fmt.Sprintf("%q has a row for each of %q, but has not followed the same steps", rows.Name, rows.Per), "list both wherever a step lists one")
		}
	}
}
