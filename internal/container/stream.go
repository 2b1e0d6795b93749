package container

import (
	"bufio"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/stoker-ml/stoker/internal/fault"
)

// compression is how a whole shard is packed.
type compression string

const (
	plain    compression = ""
	gzipped  compression = "gzip"
	zlibbed  compression = "zlib"
	zstanded compression = "zstd"
	bzipped  compression = "bzip2"
)

const (
	maxShardBytes = 1 << 40 // uncompressed
	maxZstdWindow = 128 << 20
	streamBuffer  = 64 << 10
)

// sniffCompression goes by the first bytes of a shard that does not begin like a plain one.
func sniffCompression(head []byte) (compression, error) {
	switch text := string(head); {
	case strings.HasPrefix(text, "\x1f\x8b\x08"):
		return gzipped, nil
	case strings.HasPrefix(text, "\x28\xb5\x2f\xfd"), strings.HasPrefix(text, "\x50\x2a\x4d\x18"): // pzstd starts with a skippable frame
		return zstanded, nil
	case strings.HasPrefix(text, "BZh"):
		return bzipped, nil
	case len(head) > 1 && head[0] == 0x78 && head[1]&0x20 == 0 && (0x7800+int(head[1]))%31 == 0: // RFC 1950, section 2.2
		return zlibbed, nil
	case strings.HasPrefix(text, "\xfd7zXZ\x00"):
		return plain, fault.Unsupported.Errorf("it is compressed with xz; gzip, zlib, zstd and bzip2 can be read")
	}
	return plain, nil
}

// memory is about what an open stream holds.
func (c compression) memory() int64 {
	switch c {
	case zstanded, bzipped:
		return 8 << 20
	case plain:
		return 0
	}
	return 256 << 10
}

// stream reads a shard from front to back, uncompressed.
type stream struct {
	source   io.Reader
	position int64
	// file and buffered are set if the stream can skip by seeking.
	file     *io.SectionReader
	buffered *bufio.Reader
	closers  []func()
}

// openStream starts reading a shard. If that is remote, it keeps the given number of parts on their way.
func openStream(ctx context.Context, s *shard, partsAhead int) (r *stream, err error) {
	r = new(stream)
	file := io.NewSectionReader(shardReader{ctx, s}, 0, s.entry.Size)
	switch {
	case s.remote():
		download := startDownload(ctx, s, 0, s.entry.Size, partsAhead)
		r.source, r.closers = bufio.NewReaderSize(download, streamBuffer), append(r.closers, download.close)
	case s.Compression == plain:
		r.file, r.buffered = file, bufio.NewReader(file)
		r.source = r.buffered
	default:
		r.source = bufio.NewReaderSize(file, streamBuffer)
	}
	switch s.Compression {
	case gzipped:
		r.source, err = gzip.NewReader(r.source)
	case zlibbed:
		r.source, err = zlib.NewReader(r.source)
	case bzipped:
		r.source = bzip2.NewReader(r.source)
	case zstanded:
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(r.source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow)); err == nil {
			r.source, r.closers = decoder, append(r.closers, decoder.Close)
		}
	}
	if err != nil {
		r.close()
		return nil, damaged(err, "its %s header", s.Compression)
	}
	return r, nil
}

func (r *stream) Read(p []byte) (int, error) {
	if r.position > maxShardBytes {
		return 0, fmt.Errorf("the shard is larger than the limit of %d bytes", maxShardBytes)
	}
	n, err := r.source.Read(p)
	r.position += int64(n)
	return n, err
}

// Seek only skips ahead, and no further than the end. That lets archive/tar pass over members unread.
func (r *stream) Seek(distance int64, whence int) (_ int64, err error) {
	if r.file == nil || whence != io.SeekCurrent || distance < 0 {
		return -1, errors.ErrUnsupported
	}
	if distance = min(distance, r.file.Size()-r.position); distance <= int64(r.buffered.Buffered()) {
		_, err = r.buffered.Discard(int(distance))
	} else {
		_, err = r.file.Seek(r.position+distance, io.SeekStart)
		r.buffered.Reset(r.file)
	}
	r.position += distance
	return r.position, err
}

func (r *stream) close() {
	for _, closer := range r.closers {
		closer()
	}
}

// damaged blames a part of a shard for an error, unless that comes from reaching the shard or from the pipeline.
func damaged(err error, format string, args ...any) error {
	if fault.ReasonOf(err) != fault.Internal {
		return err
	}
	where := fmt.Sprintf(format, args...)
	if bad, isBad := errors.AsType[*fault.SampleError](err); isBad {
		return bad.Class.Errorf("%s: %s", where, bad.Detail)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fault.Corrupt.Errorf("%s: the file is cut short", where)
	}
	return fault.Corrupt.Errorf("%s: %v", where, err)
}
