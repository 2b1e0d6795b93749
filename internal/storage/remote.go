package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/stoker-ml/stoker/internal/fault"
)

const (
	// partSize is the most that one request asks for. A longer read takes several connections.
	partSize = 4 << 20
	// blockSize is the unit in which ranges are cached.
	blockSize     = 1 << 20
	parallelParts = 16
)

var errNoRanges = Permanent(errors.New("the server does not answer range requests"))

// plainTag strips an ETag's marks, which listings and headers do not always agree on.
func plainTag(tag string) string { return strings.Trim(strings.TrimPrefix(tag, "W/"), `"`) }

func versionOf(response *http.Response) string {
	return cmp.Or(plainTag(response.Header.Get("Etag")), response.Header.Get("Last-Modified"))
}

func byteRange(start, length int64) http.Header {
	return http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", start, start+length-1)}}
}

// extentOf returns where a response's body starts in its object, and that object's size.
func extentOf(response *http.Response) (start, size int64, err error) {
	switch response.StatusCode {
	case http.StatusRequestedRangeNotSatisfiable:
		return 0, 0, nil
	case http.StatusPartialContent:
		var last int64
		_, err = fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &start, &last, &size)
	default:
		size = response.ContentLength
	}
	if err != nil || size < 0 {
		return 0, 0, errNoRanges
	}
	return start, size, nil
}

// lookUp asks for an object's first byte, since a URL that was signed for GET refuses HEAD.
func lookUp(ctx context.Context, location string) (entry Entry, err error) {
	s, err := readSettings()
	if err != nil {
		return entry, err
	}
	first := request{location: location, header: byteRange(0, 1), expected: []int{http.StatusRequestedRangeNotSatisfiable}}
	err = s.transfer(ctx, first, func(response *http.Response) error {
		_, size, err := extentOf(response)
		entry = Entry{Location: location, Size: size, Version: versionOf(response)}
		_, _ = io.CopyN(io.Discard, response.Body, 2) // reaching the end keeps the connection
		return err
	})
	return entry, err
}

type remoteObject struct {
	Entry
	settings
}

func (remoteObject) Close() error { return nil }

func (o remoteObject) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	if off < 0 {
		return 0, fault.Errorf(fault.SourceUnavailable, "cannot read %s at the offset %d", Redact(o.Location), off)
	}
	length := max(0, min(int64(len(p)), o.Size-off))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelParts)
	for done := int64(0); done < length; {
		start, read, step := off+done, o.readRange, int64(partSize)
		if o.cache != nil && o.Version != "" {
			read, step = o.readCached, blockSize-start%blockSize
		}
		part := p[done:min(done+step, length)]
		group.Go(func() error { return read(groupCtx, part, start) })
		done += step
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	if length < int64(len(p)) {
		return int(length), io.EOF
	}
	return len(p), nil
}

// readCached reads a part that lies within one block.
func (o remoteObject) readCached(ctx context.Context, part []byte, off int64) error {
	start := off - off%blockSize
	name, length := o.Location+"\x00"+strconv.FormatInt(start, 10), min(blockSize, o.Size-start)
	stamp := StampOf(o.Entry)
	block, found := o.cache.load(name, nil)
	if found.Stamp != stamp || int64(len(block)) != length {
		block = make([]byte, length)
		if err := o.readRange(ctx, block, start); err != nil {
			return err
		}
		o.cache.store(name, block, label{Stamp: stamp})
	}
	copy(part, block[off-start:])
	return nil
}

// readRange fills part. After a broken connection it asks only for what is still missing.
func (o remoteObject) readRange(ctx context.Context, part []byte, off int64) error {
	r := request{location: o.Location, header: byteRange(off, int64(len(part))), expected: []int{http.StatusRequestedRangeNotSatisfiable}}
	err := o.transfer(ctx, r, func(response *http.Response) error {
		start, size, err := extentOf(response)
		switch {
		case err != nil:
			return err
		case size != o.Size || versionOf(response) != o.Version:
			return changed(o.Location)
		case start != off:
			return errNoRanges
		}
		n, err := io.ReadFull(response.Body, part)
		if part, off = part[n:], off+int64(n); err != nil {
			r.header.Set("Range", byteRange(off, int64(len(part))).Get("Range"))
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return changed(o.Location)
	}
	return err
}
