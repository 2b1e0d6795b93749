package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/stoker-ml/stoker/internal/fault"
)

func fileEntry(path string, info fs.FileInfo) Entry {
	return Entry{Location: path, Size: info.Size(), Version: strconv.FormatInt(info.ModTime().UnixNano(), 10)}
}

func matchFiles(pattern string) ([]Entry, error) {
	// A file that exists is meant literally, even under a folder named "data [old]".
	info, err := os.Stat(pattern)
	if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file; to name a folder's files, write a pattern such as %s", pattern, filepath.Join(pattern, "*"))
	} else if err == nil {
		return []Entry{fileEntry(pattern, info)}, nil
	} else if !strings.ContainsAny(pattern, wildcards) {
		return nil, err
	}
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	var entries []Entry
	for _, path := range paths {
		if hides(filepath.Base(pattern), filepath.Base(path)) {
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if info.Mode().IsRegular() {
			entries = append(entries, fileEntry(path, info))
		}
	}
	return entries, nil
}

type localFile struct {
	*os.File
	entry Entry
}

func openFile(e Entry) (Object, error) {
	file, err := os.Open(e.Location)
	if err != nil {
		return nil, Unavailable(err)
	}
	return localFile{file, e}, nil
}

func (f localFile) ReadAt(ctx context.Context, p []byte, off int64) (int, error) {
	if err := fault.Interruption(ctx); err != nil {
		return 0, err
	}
	n, err := f.File.ReadAt(p, off)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, Unavailable(err)
	}
	// Checking afterwards also catches a write during the read.
	info, statErr := f.Stat()
	if statErr != nil {
		return 0, Unavailable(statErr)
	}
	if fileEntry(f.entry.Location, info) != f.entry {
		return 0, changed(f.entry.Location)
	}
	return n, err
}
