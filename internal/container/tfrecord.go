package container

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/stoker-ml/stoker/internal/fault"
)

// TFRecord is TensorFlow's format, with a tf.Example in each record.
func TFRecord() Format { return tfrecordFormat{} }

type tfrecordFormat struct{ records }

// A record is its length, that length's checksum, the data and the data's checksum. The index locates the last two.
const (
	checksumSize = 4
	headerSize   = 8 + checksumSize
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// checked reports whether data ends with the masked checksum of the rest.
func checked(data []byte) bool {
	end := len(data) - checksumSize
	return end >= 0 && bits.RotateLeft32(crc32.Checksum(data[:end], castagnoli), -15)+0xa282ead8 == binary.LittleEndian.Uint32(data[end:])
}

func (tfrecordFormat) name() string { return "tfrecord" }

func (tfrecordFormat) locate(s *shard, row int) string {
	return fmt.Sprintf("record %d at offset %d", row, s.Offsets[row]-headerSize)
}

func (f tfrecordFormat) scan(ctx context.Context, d *Dataset, s *shard) error {
	stream, err := f.startScan(ctx, s, func(head []byte) bool { return checked(head[:min(len(head), headerSize)]) })
	if err != nil {
		return err
	}
	defer stream.close()
	labels := labeller{field: d.label}
	defer func() { s.LabelNames = labels.list }()
	var record bytes.Buffer
	for ; ; s.Samples++ {
		start := stream.position
		if err := nextRecord(stream, &record); errors.Is(err, io.EOF) && stream.position == start {
			return nil
		} else if err != nil {
			return damaged(err, "record %d at offset %d", s.Samples, start)
		} else if s.Samples == maxShardSamples {
			return fault.OverLimit.Errorf("it has more than the limit of %d records", maxShardSamples)
		}
		s.Offsets, s.Sizes = append(s.Offsets, start+headerSize), append(s.Sizes, uint32(record.Len()))
		if d.label != nil {
			label := int32(noLabel)
			if v, err := feature(record.Bytes(), d.label); err == nil {
				label = labels.label(v)
			}
			s.Labels = append(s.Labels, label)
		}
	}
}

func nextRecord(stream io.Reader, record *bytes.Buffer) error {
	var header [headerSize]byte
	if _, err := io.ReadFull(stream, header[:]); err != nil {
		return err
	}
	if !checked(header[:]) {
		return errors.New("its length fails its checksum")
	}
	size := binary.LittleEndian.Uint64(header[:])
	if err := checkSize(size); err != nil {
		return err
	}
	record.Reset()
	_, err := io.CopyN(record, stream, int64(size)+checksumSize) // which allocates only what the file really has
	return err
}

func (f tfrecordFormat) read(d *Dataset, s *shard, row, field int, buffer *[]byte) (value, error) {
	if err := f.readMember(d, s, row, buffer); err != nil {
		return value{}, err
	}
	return feature(*buffer, &d.config.Fields[field])
}

// The field numbers in TensorFlow's example.proto and feature.proto.
const (
	exampleFeatures = 1
	featuresEntry   = 1
	entryName       = 1
	entryFeature    = 2
	bytesList       = 1
	floatList       = 2
	int64List       = 3
	listValue       = 1
)

// protoParser walks messages, and remembers whether any was malformed.
type protoParser struct{ malformed bool }

// each visits the fields that have a number. It passes the content of one that has a length, and otherwise its encoding.
func (p *protoParser) each(message []byte, number protowire.Number, visit func([]byte)) {
	for len(message) > 0 {
		found, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			p.malformed = true
			return
		}
		_, _, tagSize := protowire.ConsumeTag(message)
		content := message[tagSize:size]
		if kind == protowire.BytesType {
			content, _ = protowire.ConsumeBytes(content)
		}
		if message = message[size:]; found == number {
			visit(content)
		}
	}
}

func (p *protoParser) eachFeature(example []byte, visit func(name, feature []byte)) {
	p.each(example, exampleFeatures, func(features []byte) {
		p.each(features, featuresEntry, func(entry []byte) {
			var name, feature []byte
			p.each(entry, entryName, func(content []byte) { name = content })
			p.each(entry, entryFeature, func(content []byte) { feature = content })
			visit(name, feature)
		})
	})
}

// feature verifies a record, and returns a field's value from it.
func feature(record []byte, field *Field) (value, error) {
	if !checked(record) {
		return value{}, fault.Corrupt.Errorf("the record fails its checksum")
	}
	var p protoParser
	var found []byte
	example, best := record[:len(record)-checksumSize], len(field.From)
	p.eachFeature(example, func(name, feature []byte) {
		if rank := slices.Index(field.From, string(name)); rank >= 0 && rank <= best {
			found, best = feature, rank
		}
	})
	v, texts := p.decodeFeature(found)
	switch {
	case p.malformed:
		return v, fault.Corrupt.Errorf("the record is not a tf.Example")
	case best == len(field.From):
		var present []string
		p.eachFeature(example, func(name, _ []byte) { present = append(present, string(name)) })
		slices.Sort(present)
		return v, field.missing("feature", present)
	case texts > 1:
		return v, fault.Unsupported.Errorf("the feature %s is a list of %d strings, not one", field.From[best], texts)
	}
	return v, nil
}

// decodeFeature returns a feature's numbers, which may be packed or not, or the last of its strings and their count.
func (p *protoParser) decodeFeature(feature []byte) (v value, texts int) {
	values := func(kind protowire.Number, visit func([]byte)) {
		p.each(feature, kind, func(list []byte) { p.each(list, listValue, visit) })
	}
	var floats, integers []byte
	values(bytesList, func(text []byte) { v.data, texts = text, texts+1 })
	values(floatList, func(packed []byte) { floats = append(floats, packed...) })
	values(int64List, func(packed []byte) {
		for len(packed) > 0 {
			number, size := protowire.ConsumeVarint(packed)
			if size < 0 {
				p.malformed = true
				return
			}
			integers, packed = binary.LittleEndian.AppendUint64(integers, number), packed[size:]
		}
	})
	switch p.malformed = p.malformed || len(floats)%float32s.Size != 0; {
	case floats != nil:
		v = value{float32s, floats}
	case integers != nil:
		v = value{int64s, integers}
	}
	return v, texts
}
