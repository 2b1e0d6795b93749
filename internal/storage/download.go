package storage

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"

	"github.com/zeebo/xxh3"
)

// Stamp tells the versions of an object apart, in little enough room to keep one for every sample. It is 0 while unknown.
type Stamp uint64

// StampOf returns an entry's stamp.
func StampOf(e Entry) Stamp { return Stamp(xxh3.HashStringSeed(e.Version, uint64(e.Size)) | 1) }

// Download reads a whole remote object of at most limit bytes, into buffer if it fits there, and returns its stamp.
// If an earlier stamp is given, the object must still have it. If not, the error for a missing object matches fs.ErrNotExist.
func Download(ctx context.Context, location string, earlier Stamp, limit int64, buffer []byte) ([]byte, Stamp, error) {
	s, err := readSettings()
	if err != nil {
		return buffer, 0, err
	}
	r, cached := request{location: location, header: http.Header{}}, label{}
	if s.cache != nil {
		if buffer, cached = s.cache.load(location, buffer); earlier != 0 && cached.Stamp == earlier && int64(len(buffer)) <= limit {
			return buffer, earlier, nil
		}
		if earlier == 0 && cached.tag != "" && int64(len(buffer)) <= limit {
			r.header.Set("If-None-Match", cached.tag)
			r.expected = []int{http.StatusNotModified}
		}
	}
	found := cached
	err = s.transfer(ctx, r, func(response *http.Response) (err error) {
		if response.StatusCode == http.StatusNotModified {
			return nil
		}
		r.header.Del("If-None-Match") // buffer is about to lose the cached copy
		if buffer, err = readBody(response, limit, buffer); errors.Is(err, ErrTooLarge) {
			return tooLarge(location, limit)
		}
		version := versionOf(response)
		found = label{StampOf(Entry{Size: int64(len(buffer)), Version: version}), response.Header.Get("Etag")}
		if version == "" {
			found.Stamp = Stamp(xxh3.Hash(buffer) | 1)
		}
		return err
	})
	if earlier != 0 && (errors.Is(err, fs.ErrNotExist) || err == nil && found.Stamp != earlier) {
		err = changed(location)
	}
	if err != nil {
		return buffer[:0], 0, err
	}
	if s.cache != nil && found != cached {
		s.cache.store(location, buffer, found)
	}
	return buffer, found.Stamp, nil
}

func readBody(response *http.Response, limit int64, buffer []byte) ([]byte, error) {
	size := response.ContentLength
	if size > limit {
		return buffer, ErrTooLarge
	}
	if size >= 0 {
		if int64(cap(buffer)) < size {
			buffer = NewBuffer(int(size))
		}
		buffer = buffer[:size]
		_, err := io.ReadFull(response.Body, buffer)
		return buffer, err
	}
	growing := bytes.NewBuffer(buffer[:0])
	size, err := growing.ReadFrom(io.LimitReader(response.Body, limit+1))
	if size > limit {
		err = ErrTooLarge
	}
	return growing.Bytes(), err
}
