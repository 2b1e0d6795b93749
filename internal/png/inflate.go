package png

import (
	"bufio"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"
)

// inflaterSize is roughly what the library's history, tables and input buffer take.
const inflaterSize = 256 << 10

// inflater reads a zlib stream. Unlike the library's zlib reader, it allocates nothing when reset, and it skips
// the stream's checksum, which only a window that reaches the last row would see.
type inflater struct {
	source   dataReader
	buffered bufio.Reader
	deflate  io.Reader
	err      error
}

func (z *inflater) reset(source dataReader) {
	z.source = source
	z.buffered.Reset(&z.source)
	if z.deflate == nil {
		z.deflate = flate.NewReader(&z.buffered)
	}
	if z.err = z.deflate.(flate.Resetter).Reset(&z.buffered, nil); z.err == nil {
		z.err = z.skipHeader()
	}
}

// skipHeader checks the two bytes that RFC 1950 puts first: deflate, no preset dictionary, and a multiple of 31.
func (z *inflater) skipHeader() error {
	header, err := z.buffered.Peek(2)
	if err != nil || header[0]&0x0f != 8 || header[1]&0x20 != 0 || (int(header[0])<<8|int(header[1]))%31 != 0 {
		return zlib.ErrHeader
	}
	_, err = z.buffered.Discard(2)
	return err
}

func (z *inflater) Read(p []byte) (int, error) {
	if z.err != nil {
		return 0, z.err
	}
	return z.deflate.Read(p)
}
