package container

import (
	"encoding/binary"
	"io"

	"github.com/parquet-go/parquet-go/format"
)

// Hugging Face stores images plainly and uncompressed. In a local file they are only located ahead of their use,
// and a worker reads each straight into its sample, as from a folder.

// minInPlace is the average size of a page's values from which a read for each is cheaper than copying.
const minInPlace = 16 << 10

func (r *blobReader) canStayInFile(header *format.PageHeader) bool {
	page := &header.DataPageHeader.V
	return r.download == nil && r.codec.CompressionCodec() == format.Uncompressed && header.CRC == 0 &&
		header.Type == format.DataPage && page.Encoding == format.Plain &&
		int64(header.CompressedPageSize) >= int64(page.NumValues)*minInPlace
}

// passPage begins the page whose header has just been read. It reads the levels, and skips the values.
func (r *blobReader) passPage(header *format.PageHeader) error {
	size := int64(header.CompressedPageSize)
	end, err := r.section.Seek(size-int64(r.buffered.Buffered()), io.SeekCurrent)
	if err != nil || end > r.section.Size() {
		return errMalformedPage
	}
	r.buffered.Reset(r.section)
	_, start, _ := r.section.Outer()
	rest := extent{start + end - size, size}
	var levels []byte
	if r.defined > 0 {
		place, err := r.cutExtent(&rest)
		if err == nil {
			err = r.file.shard.readExtent(r.file.ctx, place, &levels)
		}
		if err != nil {
			return err
		}
	}
	err = r.beginPage(int(header.DataPageHeader.V.NumValues), levels, nil, format.Plain)
	r.inFile = rest
	return err
}

// cutExtent is cutBlob for bytes in the file.
func (r *blobReader) cutExtent(rest *extent) (blob extent, err error) {
	var length [4]byte
	if n, err := r.file.ReadAt(length[:], rest.offset); n < len(length) {
		return blob, err
	}
	blob = extent{rest.offset + 4, int64(binary.LittleEndian.Uint32(length[:]))}
	if blob.size > rest.size-4 {
		return blob, errMalformedPage
	}
	*rest = extent{blob.offset + blob.size, rest.size - 4 - blob.size}
	return blob, nil
}

func (r *blobReader) appendInPlace(into *content) error {
	place, err := r.cutExtent(&r.inFile)
	into.cells, into.inPlace = append(into.cells, cell{end: len(into.data), place: place}), into.inPlace+place.size
	return err
}
