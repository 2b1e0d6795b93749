// Package storage reads files and remote objects alike.
package storage

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/stoker-ml/stoker/internal/fault"
)

// Entry is one version of a file or an object.
type Entry struct {
	Location string // may hold secrets: see Redact
	Size     int64
	Version  string // the modification time or the ETag
}

// Object is an open Entry. Many goroutines may read it at once.
type Object interface {
	// ReadAt is like io.ReaderAt's. Every error but io.EOF and the context's is source_unavailable.
	ReadAt(ctx context.Context, p []byte, off int64) (int, error)
	io.Closer
}

// Open opens an entry that Expand returned. Reading fails if it has changed since.
func Open(_ context.Context, e Entry) (Object, error) {
	if !IsRemote(e.Location) {
		return openFile(e)
	}
	s, err := readSettings()
	if err != nil {
		return nil, err
	}
	return remoteObject{e, s}, nil
}

// ReadAll reads a whole file or object of at most limit bytes.
func ReadAll(ctx context.Context, location string, limit int64) ([]byte, error) {
	if IsRemote(location) {
		data, _, err := Download(ctx, location, 0, limit, nil)
		return data, err
	}
	file, err := os.Open(location)
	if err != nil {
		return nil, Unavailable(err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return nil, tooLarge(location, limit)
	}
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge(location, limit)
	}
	return data, Unavailable(err)
}

// ErrTooLarge is matched by the error for a file or an object past the limit that its reader set.
var ErrTooLarge = errors.New("larger than the limit")

func tooLarge(location string, limit int64) error {
	return fault.Errorf(fault.InvalidPipeline, "%s is %w of %d bytes", Redact(location), ErrTooLarge, limit)
}

func changed(location string) error {
	return fault.Errorf(fault.SourceUnavailable, "%s has changed since the run began", Redact(location))
}

// Unavailable gives an error, unless it is nil, the reason source_unavailable.
func Unavailable(err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, syscall.EMFILE) {
		return fault.Errorf(fault.SourceUnavailable, "%w; raise the limit with ulimit -n", err)
	}
	return &fault.Error{Reason: fault.SourceUnavailable, Err: err}
}
