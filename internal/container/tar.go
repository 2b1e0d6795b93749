package container

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/stoker-ml/stoker/internal/fault"
)

// Tar is the WebDataset format: the members of a shard that share a key are one sample.
func Tar() Format { return tarFormat{} }

type tarFormat struct{ records }

const (
	tarBlock = 512
	// maxLabelMember is the largest member that a label is looked up in while indexing.
	maxLabelMember = 16 << 20
	// maxTrailer is how much may follow the end of the archive on the way to the compression's checksum.
	maxTrailer  = 16 << 20
	maxNameSize = 4096
	maxInflated = 256 << 20
)

func (tarFormat) name() string { return "webdataset" }

func (tarFormat) locate(s *shard, row int) string {
	from, _ := s.members(row)
	return fmt.Sprintf("sample %d at offset %d", row, s.Offsets[from])
}

// member is a file in the archive.
type member struct {
	sample, suffix int
	offset, size   int64
	label          int32
}

// tarStream tells an archive's end marker from its being cut between two headers, which archive/tar does not.
type tarStream struct {
	*stream
	// zerosFrom is the position after the last read that had anything but zeros.
	zerosFrom int64
}

func (r *tarStream) Read(p []byte) (int, error) {
	n, err := r.stream.Read(p)
	if len(bytes.TrimRight(p[:n], "\x00")) > 0 {
		r.zerosFrom = r.position
	}
	return n, err
}

// tarScan gathers a shard's members in the order in which they are stored.
type tarScan struct {
	labeller
	stream         *tarStream
	archive        *tar.Reader
	keys, suffixes names
	members        []member
	// byName finds the targets of hard links.
	byName map[string]member
}

func (f tarFormat) scan(ctx context.Context, d *Dataset, s *shard) error {
	stream, err := f.startScan(ctx, s, func(head []byte) bool { return len(head) >= tarBlock && bytes.HasPrefix(head[257:], []byte("ustar")) })
	if err != nil {
		return err
	}
	defer stream.close()
	t := tarScan{labeller: labeller{field: d.label}, stream: &tarStream{stream: stream}, byName: map[string]member{}}
	t.archive = tar.NewReader(t.stream)
	err = t.walk()
	t.fill(s.index)
	return err
}

func (t *tarScan) walk() error {
	previous, dataEnd := "", int64(0)
	for count := 0; ; count++ {
		headerAt := (dataEnd + tarBlock - 1) / tarBlock * tarBlock
		header, err := t.archive.Next()
		switch {
		case err != nil && t.stream.position < dataEnd:
			return damaged(err, "member %d (%s), which should end at offset %d", count-1, previous, dataEnd)
		case errors.Is(err, io.EOF) && t.stream.position > headerAt && t.stream.zerosFrom <= headerAt:
			if _, err = io.CopyN(io.Discard, t.stream, maxTrailer); err == nil || errors.Is(err, io.EOF) {
				return nil
			}
			return damaged(err, "after member %d, at offset %d", count-1, t.stream.position)
		case err != nil && !errors.Is(err, tar.ErrInsecurePath): // a name is never used as a path
			return damaged(err, "member %d at offset %d", count, headerAt)
		}
		if previous, dataEnd = header.Name, t.stream.position; header.Typeflag < tar.TypeLink || header.Typeflag > tar.TypeFifo {
			dataEnd += min(header.Size, maxShardBytes)
		}
		if err = t.add(header); err != nil {
			return damaged(err, "member %d (%.200s) at offset %d", count, header.Name, headerAt)
		}
	}
}

// splitName splits at the first dot after the last slash. Members that are no part of a sample have no suffix.
func splitName(name string) (key, suffix string) {
	folder, base := path.Split(name)
	stem, suffix, _ := strings.Cut(base, ".")
	top, _, _ := strings.Cut(strings.TrimPrefix(name, "./"), "/")
	isMetadata := strings.HasPrefix(top, "__") && strings.HasSuffix(top, "__") || top == "__MACOSX"
	if stem == "" || isMetadata || stem == "README" || stem == "LICENSE" || base == "Thumbs.db" {
		return "", ""
	}
	return folder + stem, strings.ToLower(suffix)
}

func isSparse(header *tar.Header) bool {
	return header.Typeflag == tar.TypeGNUSparse ||
		slices.ContainsFunc(slices.Collect(maps.Keys(header.PAXRecords)), func(key string) bool { return strings.HasPrefix(key, "GNU.sparse.") })
}

func (t *tarScan) add(header *tar.Header) error {
	key, suffix := splitName(header.Name)
	m, linked := t.byName[header.Linkname]
	switch {
	case isSparse(header):
		return fault.Unsupported.Errorf("it is a sparse file")
	case suffix == "" || header.Typeflag != tar.TypeReg && (header.Typeflag != tar.TypeLink || !linked):
		return nil
	case len(header.Name) > maxNameSize || len(t.members) >= maxShardSamples:
		return fault.OverLimit.Errorf("the limits are %d members, and %d bytes in a name", maxShardSamples, maxNameSize)
	case header.Typeflag == tar.TypeReg:
		m = member{offset: t.stream.position, size: header.Size, label: noLabel}
	}
	m.sample, m.suffix = t.keys.number(key), t.suffixes.number(suffix)
	t.members = append(t.members, m)
	if header.Typeflag == tar.TypeReg && t.field != nil && rankOf(suffix, t.field) >= 0 && m.size <= maxLabelMember {
		content, err := io.ReadAll(t.archive)
		if err != nil {
			return err
		}
		if content, err = unpack(suffix, content); err == nil {
			m.label = t.label(value{data: content})
		}
	}
	t.members[len(t.members)-1], t.byName[header.Name] = m, m
	return nil
}

// rankOf is a suffix's place among those that a field is read from, or -1.
func rankOf(suffix string, field *Field) int {
	return slices.IndexFunc(field.From, func(wanted string) bool { return strings.EqualFold(strings.TrimPrefix(wanted, "."), suffix) })
}

// fill groups the members into samples. A sample whose member is cut short is left to the shard's damage.
func (t *tarScan) fill(x *index) {
	cutShort := -1
	if n := len(t.members); n > 0 && t.members[n-1].size > t.stream.position-t.members[n-1].offset {
		cutShort = t.members[n-1].sample
	}
	t.members = slices.DeleteFunc(t.members, func(m member) bool { return m.sample == cutShort })
	slices.SortStableFunc(t.members, func(a, b member) int { return cmp.Compare(a.sample, b.sample) })
	var keys []byte
	for i, m := range t.members {
		x.Offsets, x.Sizes = append(x.Offsets, m.offset), append(x.Sizes, uint32(min(m.size, math.MaxUint32)))
		x.Suffixes = append(x.Suffixes, uint32(m.suffix))
		if i+1 == len(t.members) || t.members[i+1].sample != m.sample {
			keys = append(keys, t.keys.list[m.sample]...)
			x.KeyEnds, x.MemberEnds = append(x.KeyEnds, uint32(len(keys))), append(x.MemberEnds, uint32(i+1))
		}
	}
	x.Samples, x.Keys, x.SuffixNames, x.LabelNames = len(x.KeyEnds), string(keys), t.suffixes.list, t.list
	for row := 0; row < x.Samples && t.field != nil; row++ {
		label := int32(noLabel)
		if found := x.memberFor(row, t.field); found >= 0 {
			label = t.members[found].label
		}
		x.Labels = append(x.Labels, label)
	}
}

// memberFor returns the member that a field is read from, or -1. Of two with one name the later counts, as in tar.
func (x *index) memberFor(row int, field *Field) int {
	found, best := -1, len(field.From)
	for member, end := x.members(row); member < end; member++ {
		if rank := rankOf(x.SuffixNames[x.Suffixes[member]], field); rank >= 0 && rank <= best {
			found, best = member, rank
		}
	}
	return found
}

func (f tarFormat) read(d *Dataset, s *shard, row, field int, buffer *[]byte) (v value, err error) {
	member := s.memberFor(row, &d.config.Fields[field])
	if member < 0 {
		var present []string
		for member, end := s.members(row); member < end; member++ {
			present = append(present, s.SuffixNames[s.Suffixes[member]])
		}
		return v, d.config.Fields[field].missing("member", present)
	}
	if err = f.readMember(d, s, member, buffer); err == nil {
		v.data, err = unpack(s.SuffixNames[s.Suffixes[member]], *buffer)
	}
	return v, err
}

// unpack inflates a member such as a.txt.gz.
func unpack(suffix string, content []byte) ([]byte, error) {
	if !strings.HasSuffix(suffix, ".gz") {
		return content, nil
	}
	packed, err := gzip.NewReader(bytes.NewReader(content))
	if err == nil {
		content, err = io.ReadAll(io.LimitReader(packed, maxInflated+1))
	}
	if err != nil {
		return nil, fault.Corrupt.Errorf("its %s does not inflate: %v", suffix, err)
	}
	if len(content) > maxInflated {
		return nil, fault.OverLimit.Errorf("its %s inflates to more than the limit of %d bytes", suffix, maxInflated)
	}
	return content, nil
}
