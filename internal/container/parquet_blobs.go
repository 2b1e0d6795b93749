package container

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// blobReader reads the usual column of files' bytes. Its pages can be huge, so unlike the library's reader
// it holds only one at a time, and takes the values from it where they lie.
type blobReader struct {
	file    shardReader
	section *io.SectionReader
	// buffered reads the section, or for a remote file its download.
	buffered *bufio.Reader
	download *download
	codec    compress.Codec
	// defined is the definition level of a value that is not null.
	defined int

	// held is the dictionary, which has entries, or else the current page.
	held    []byte
	entries [][]byte

	// What is left of the current page: its rows, their levels, and their values or places in the dictionary.
	rows   int
	levels []uint8
	values []byte
	places []int32
	// inFile takes the place of values for a page that is not read into memory.
	inFile extent
}

const olderDictionary = format.PlainDictionary //nolint:staticcheck // files of version 1 use it

var errMalformedPage = errors.New("the page is malformed")

// newBlobReader returns nil for a column of another type or encoding.
func newBlobReader(file shardReader, column *parquet.Column, stored *format.ColumnMetaData, partsAhead int) *blobReader {
	for _, encoding := range stored.Encoding {
		if !slices.Contains([]format.Encoding{format.Plain, olderDictionary, format.RLEDictionary, format.RLE}, encoding) {
			return nil
		}
	}
	if stored.Type != format.ByteArray || column.MaxRepetitionLevel() > 0 {
		return nil
	}
	start := cmp.Or(stored.DictionaryPageOffset, stored.DataPageOffset)
	r := &blobReader{
		file: file, section: io.NewSectionReader(file, start, stored.TotalCompressedSize),
		codec: parquet.LookupCompressionCodec(stored.Codec), defined: column.MaxDefinitionLevel(),
	}
	if r.buffered = bufio.NewReader(r.section); file.shard.remote() {
		r.download = startDownload(file.ctx, file.shard, start, start+stored.TotalCompressedSize, partsAhead)
		r.buffered.Reset(r.download)
	}
	return r
}

func (r *blobReader) appendRow(into *content) (err error) {
	for r.rows == 0 {
		if err := r.readPage(r.buffered); err != nil {
			return err
		}
	}
	var blob []byte
	null := r.defined > 0 && int(r.levels[len(r.levels)-r.rows]) < r.defined
	switch r.rows--; {
	case null:
	case r.inFile.size > 0:
		return r.appendInPlace(into)
	case r.places == nil:
		blob, r.values, err = cutBlob(r.values)
	case len(r.places) > 0 && uint(r.places[0]) < uint(len(r.entries)):
		blob, r.places = r.entries[r.places[0]], r.places[1:]
	default:
		err = errMalformedPage
	}
	copy(into.extend(len(blob)), blob)
	into.cells = append(into.cells, cell{end: len(into.data), null: null})
	return err
}

// cutBlob takes bytes that follow their length.
func cutBlob(data []byte) (blob, rest []byte, err error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, errMalformedPage
	}
	end := 4 + binary.LittleEndian.Uint32(data)
	return data[4:end], data[end:], nil
}

func (r *blobReader) readPage(from *bufio.Reader) error {
	var header format.PageHeader
	if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(from)).Decode(&header); err != nil {
		return err
	}
	size := int(header.CompressedPageSize)
	if size < 0 || int64(size) > r.section.Size() || header.UncompressedPageSize < 0 {
		return errMalformedPage
	}
	if err := checkSize(uint64(max(size, int(header.UncompressedPageSize)))); err != nil {
		return err
	}
	if from == r.buffered && r.canStayInFile(&header) {
		return r.passPage(&header)
	}
	stored := newPage(size)
	if _, err := io.ReadFull(from, stored); err != nil {
		return err
	}
	if header.CRC != 0 && crc32.ChecksumIEEE(stored) != uint32(header.CRC) {
		return errors.New("the page fails its checksum")
	}
	switch v1, v2 := &header.DataPageHeader.V, &header.DataPageHeaderV2.V; header.Type {
	case format.DictionaryPage:
		return r.beginDictionary(stored, &header)
	case format.DataPage:
		data, err := r.unpack(r.codec, stored, v1.Encoding, &header)
		var levels []byte
		if err == nil && r.defined > 0 {
			levels, data, err = cutBlob(data)
		}
		if err != nil {
			return err
		}
		return r.beginPage(int(v1.NumValues), levels, data, v1.Encoding)
	case format.DataPageV2: // its levels come first, uncompressed
		start, codec := int(v2.RepetitionLevelsByteLength), r.codec
		end := start + int(v2.DefinitionLevelsByteLength)
		if start < 0 || end < start || end > size {
			return errMalformedPage
		}
		if v2.IsCompressed.Valid && !v2.IsCompressed.V || end == size {
			codec = &parquet.Uncompressed
		}
		levels := slices.Clone(stored[start:end])
		data, err := r.unpack(codec, append(stored[:0], stored[end:]...), v2.Encoding, &header)
		if err != nil {
			return err
		}
		return r.beginPage(int(v2.NumValues), levels, data, v2.Encoding)
	}
	return nil // the format lets readers skip other kinds of page
}

// unpack decompresses a page, and takes its buffer. A page that has values of its own takes the place of what was held.
func (r *blobReader) unpack(codec compress.Codec, stored []byte, encoding format.Encoding, header *format.PageHeader) (data []byte, err error) {
	if encoding == format.Plain && codec.CompressionCodec() == format.Uncompressed {
		r.hold(stored)
		return stored, nil
	}
	defer freePage(stored)
	if encoding != format.Plain {
		return codec.Decode(nil, stored)
	}
	r.hold(nil)
	r.hold(newPage(int(header.UncompressedPageSize)))
	return codec.Decode(r.held, stored)
}

func (r *blobReader) hold(page []byte) {
	freePage(r.held)
	r.held, r.entries = page, nil
}

func (r *blobReader) beginDictionary(stored []byte, header *format.PageHeader) error {
	data, err := r.unpack(r.codec, stored, format.Plain, header)
	for r.entries = [][]byte{}; err == nil && len(r.entries) < int(header.DictionaryPageHeader.V.NumValues); {
		var entry []byte
		entry, data, err = cutBlob(data)
		r.entries = append(r.entries, entry)
	}
	return err
}

func (r *blobReader) beginPage(rows int, levels, data []byte, encoding format.Encoding) (err error) {
	if r.defined > 0 {
		if r.levels, err = (&rle.Encoding{BitWidth: bits.Len(uint(r.defined))}).DecodeLevels(r.levels[:0], levels); err != nil {
			return err
		}
	}
	if rows < 0 || r.defined > 0 && len(r.levels) < rows {
		return errMalformedPage
	}
	r.rows, r.levels, r.values, r.places, r.inFile = rows, r.levels[:min(rows, len(r.levels))], data, nil, extent{}
	switch encoding {
	case format.Plain:
		return nil
	case olderDictionary, format.RLEDictionary:
		if r.places, err = parquet.RLEDictionary.DecodeInt32([]int32{}, data); err != nil || r.entries != nil {
			return err
		}
		return r.rereadDictionary()
	}
	return fmt.Errorf("the page has the encoding %s, which its column does not list", encoding)
}

// rereadDictionary serves the rare writer that goes back to the dictionary after plain pages.
func (r *blobReader) rereadDictionary() error {
	r.entries = [][]byte{} // so that a column with no dictionary does not come here again
	err := r.readPage(bufio.NewReader(io.NewSectionReader(r.section, 0, r.section.Size())))
	if err == nil && len(r.entries) == 0 {
		return errMalformedPage
	}
	return err
}

func (r *blobReader) close() {
	if r.hold(nil); r.download != nil {
		r.download.close()
	}
}
