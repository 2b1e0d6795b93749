package ops

import (
	"context"
	"errors"
	"io"
	"slices"
	"sort"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/order"
)

// mixed numbers the samples of several datasets one after another. The sampler does the mixing.
type mixed struct {
	datasets []contract.Dataset
	parts    []order.Part
	// starts has the index of each dataset's first sample, and then the total.
	starts []int
	// fields has each dataset's own numbers for the mix's fields.
	fields  [][]int
	classes []string
}

func (m *mixed) add(part contract.Part, dataset contract.Dataset, fields []contract.NamedField) error {
	numbers := make([]int, len(fields))
	for i, field := range fields {
		numbers[i] = fieldNumber(part.Source, field)
	}
	m.datasets, m.starts, m.fields = append(m.datasets, dataset), append(m.starts, m.Len()+dataset.Len()), append(m.fields, numbers)
	m.parts = append(m.parts, order.Part{Population: dataset, Name: part.Name, Sampling: part.Sampling, Weight: part.Weight})
	if !slices.ContainsFunc(fields, func(field contract.NamedField) bool { return field.Name == "label" }) {
		return nil
	}
	return m.adoptClasses(dataset.Classes())
}

// adoptClasses refuses a label that would stand for two classes. A folder with no class folders has the one class ".".
func (m *mixed) adoptClasses(classes []string) error {
	unnamed := func(name string) bool { return name == unusedClass || name == "." }
	for label, name := range classes {
		switch {
		case label == len(m.classes):
			m.classes = append(m.classes, name)
		case unnamed(m.classes[label]):
			m.classes[label] = name
		case !unnamed(name) && name != m.classes[label]:
			return fault.Errorf(fault.InvalidPipeline, "the label %d is %q here and %q in an earlier source; give each source the same list, with classes or classes_file",
				label, name, m.classes[label])
		}
	}
	return nil
}

// locate returns a sample's dataset, and its index there.
func (m *mixed) locate(index int) (part, own int) {
	part = sort.SearchInts(m.starts, index+1) - 1
	return part, index - m.starts[part]
}

func (m *mixed) Parts() []order.Part { return m.parts }
func (m *mixed) Len() int            { return m.starts[len(m.starts)-1] }
func (m *mixed) Classes() []string   { return m.classes }

func (m *mixed) Key(index int) string {
	part, own := m.locate(index)
	return m.parts[part].Name + "/" + m.datasets[part].Key(own)
}

func (m *mixed) Read(index, field int, into *Array) error {
	part, own := m.locate(index)
	return m.datasets[part].Read(own, m.fields[part][field], into)
}

func (m *mixed) Label(index int) int {
	part, own := m.locate(index)
	return m.datasets[part].Label(own)
}

func (m *mixed) Summarize(index int) (samples int, labels uint64) {
	part, own := m.locate(index)
	if summarizer, summarizes := m.datasets[part].(contract.Summarizer); summarizes {
		return summarizer.Summarize(own)
	}
	return 0, 0
}

func (m *mixed) Cost(index int) int64 {
	part, own := m.locate(index)
	return m.datasets[part].Cost(own)
}

func (m *mixed) Location() string {
	var locations []string
	for _, dataset := range m.datasets {
		locations = append(locations, dataset.Location())
	}
	return strings.Join(locations, " + ")
}

func (m *mixed) Memory() (bytes int64) {
	for _, dataset := range m.datasets {
		bytes += dataset.Memory()
	}
	return bytes
}

func (m *mixed) WriteIndex() error { return callEach(m.datasets, contract.IndexWriter.WriteIndex) }
func (m *mixed) Close() error      { return callEach(m.datasets, io.Closer.Close) }

// callEach calls a method on the datasets that have it.
func callEach[Role any](datasets []contract.Dataset, method func(Role) error) (err error) {
	for _, dataset := range datasets {
		if role, plays := dataset.(Role); plays {
			err = errors.Join(err, method(role))
		}
	}
	return err
}

// fetchingMix is a mix of which some part is a Fetcher.
type fetchingMix struct{ *mixed }

func (m fetchingMix) Fetch(ctx context.Context, indices []int) (release func(), err error) {
	wanted, releases := make([][]int, len(m.datasets)), slices.Repeat([]func(){func() {}}, len(m.datasets))
	for _, index := range indices {
		part, own := m.locate(index)
		wanted[part] = append(wanted[part], own)
	}
	var group errgroup.Group
	for part, dataset := range m.datasets {
		if fetcher, fetches := dataset.(contract.Fetcher); fetches && wanted[part] != nil {
			group.Go(func() error {
				release, err := fetcher.Fetch(ctx, wanted[part])
				if err == nil {
					releases[part] = release
				}
				return err
			})
		}
	}
	release = func() {
		for _, release := range releases {
			release()
		}
	}
	if err := group.Wait(); err != nil {
		release()
		return nil, err
	}
	return release, nil
}
