package container

import (
	"context"
	"io"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/sizing"
)

// scanPartsAhead is how many requests a first pass has under way for each remote shard.
const scanPartsAhead = 3

// records is what tar and TFRecord share: samples are ranges of bytes in a stream.
type records struct{}

// startScan opens a shard for its first pass. IsPlain recognises the format's own first bytes.
func (records) startScan(ctx context.Context, s *shard, isPlain func(head []byte) bool) (*stream, error) {
	head, err := s.sniff(ctx)
	if err == nil && !isPlain(head) {
		s.Compression, err = sniffCompression(head)
	}
	if err != nil {
		return nil, err
	}
	return openStream(ctx, s, scanPartsAhead)
}

func checkSize(size uint64) error {
	if size > maxValue {
		return fault.OverLimit.Errorf("it has %d bytes, and the limit is %d", size, maxValue)
	}
	return nil
}

// readMember reads one member or record into buffer.
func (records) readMember(d *Dataset, s *shard, member int, buffer *[]byte) error {
	offset, size := s.Offsets[member], int(s.Sizes[member])
	if err := checkSize(uint64(size)); err != nil {
		return err
	}
	if s.direct() {
		return s.readExtent(d.life, extent{offset, int64(size)}, buffer)
	}
	*buffer = sizing.Resize(*buffer, size)
	for rest := *buffer; len(rest) > 0; {
		number := s.chunkAt(offset)
		c := d.cache.pin(s, number)
		if <-c.done; c.err != nil {
			d.cache.unpin(c)
			return c.err
		}
		n := copy(rest, c.data[offset-s.cuts[number]:])
		d.cache.unpin(c)
		rest, offset = rest[n:], offset+int64(n)
	}
	return nil
}

// cut starts chunks where samples start. In a compressed shard they form one strand, and in a plain one each its own.
func (records) cut(s *shard) (blocks []block) {
	size, end := int64(compressedChunk), int64(0)
	if s.Compression == plain {
		size = partSize
	}
	s.cuts = []int64{0}
	cutAt := func(offset int64) {
		// Members that belong to no sample nearby may fill a long stretch.
		for last := s.cuts[len(s.cuts)-1]; offset-last > maxChunk; last += maxChunk {
			s.cuts = append(s.cuts, last+maxChunk)
		}
		s.cuts = append(s.cuts, offset)
	}
	blocks = []block{{}}
	passes := 1
	for row := range s.Samples {
		from, to := s.members(row)
		start := s.Offsets[from]
		if start-s.cuts[len(s.cuts)-1] >= size {
			if cutAt(start); s.Compression == plain && row > 0 {
				blocks = append(blocks, block{})
			}
		}
		if start+maxChunk < end {
			passes = max(passes, to-from) // the members are not sorted, so each kind is read at a place of its own
		}
		last := &blocks[len(blocks)-1]
		for member := from; member < to; member++ {
			end = max(end, s.Offsets[member]+int64(min(s.Sizes[member], maxValue)))
		}
		last.samples++
	}
	cutAt(end)
	return layOutRecords(s, blocks, passes)
}

// layOutRecords sizes the blocks of a shard that has been cut, and makes its strands.
func layOutRecords(s *shard, blocks []block, passes int) []block {
	chunks := len(s.cuts) - 1
	bytes := s.cuts[chunks] + 1
	for i := range blocks {
		b := &blocks[i]
		b.bytes, b.chunkBytes, b.passes = bytes/int64(len(blocks))+1, bytes/int64(chunks)+1, passes
		if b.cursorBytes = s.Compression.memory(); s.Compression != plain && s.remote() {
			b.cursorBytes += 2 * partSize
		}
	}
	if s.Compression != plain {
		s.strands = []strand{{end: chunks}}
	} else if !s.direct() {
		s.strands = make([]strand, chunks)
		for i := range s.strands {
			s.strands[i] = strand{first: i, end: i + 1}
		}
	}
	return blocks
}

func (records) chunksOf(d *Dataset, s *shard, row int, visit func(chunk int)) {
	from, to := s.members(row)
	for member := from; member < to; member++ {
		if size := int64(s.Sizes[member]); size > 0 && size <= maxValue && d.needsMember(s, row, member) {
			for chunk := s.chunkAt(s.Offsets[member]); s.cuts[chunk] < s.Offsets[member]+size; chunk++ {
				visit(chunk)
			}
		}
	}
}

// needsMember reports whether some field is read from a member. Labels come from the index.
func (d *Dataset) needsMember(s *shard, row, member int) bool {
	for i := range d.config.Fields {
		if i != d.config.Label && (s.Suffixes == nil || s.memberFor(row, &d.config.Fields[i]) == member) {
			return true
		}
	}
	return false
}

func (records) openCursor(d *Dataset, s *shard, _ int) (cursor, error) {
	if s.Compression == plain {
		return &recordCursor{shard: s, file: shardReader{d.life, s}}, nil
	}
	stream, err := openStream(d.life, s, d.cache.limits.partsAhead)
	if err != nil {
		return nil, err
	}
	return &recordCursor{shard: s, stream: stream}, nil
}

// recordCursor reads from its stream if the shard is compressed, and otherwise from its file.
type recordCursor struct {
	shard  *shard
	file   io.ReaderAt
	stream *stream
}

func (r *recordCursor) read(number int, into *content) error {
	from, size := r.shard.cuts[number], r.shard.cuts[number+1]-r.shard.cuts[number]
	var source io.Reader = r.stream
	if r.stream == nil {
		source = io.NewSectionReader(r.file, from, size)
	}
	if _, err := io.ReadFull(source, into.extend(int(size))); err != nil {
		return damaged(err, "offset %d", from)
	}
	return nil
}

func (r *recordCursor) close() {
	if r.stream != nil {
		r.stream.close()
	}
}
