package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/internal/atomicfile"
	"github.com/stoker-ml/stoker/internal/npz"
)

var (
	batchFile  = regexp.MustCompile(`^(\d{6,})\.npz$`)
	rankFolder = regexp.MustCompile(`^rank-(\d+)$`)
)

// outFolder writes batches as .npz files. Each file's comment names its run and how that was cut into
// batches, which is how a resumed run tells the files that it wrote past its checkpoint from another run's.
type outFolder struct {
	path        string
	run, layout string
	resumed     bool
}

func openOutFolder(root string, loader *engine.Loader, resumed bool) (*outFolder, error) {
	state := fieldsOf(loader.State())
	o := &outFolder{
		path: root, resumed: resumed,
		run:    fmt.Sprintf("stoker run %.8x", sha256.Sum256(state.Fingerprints)),
		layout: fmt.Sprintf("%d x %d, %s", state.Layout.WorldSize, state.Layout.BatchSize, state.Layout.LastBatch),
	}
	rank, worldSize := loader.Rank()
	if worldSize > 1 {
		o.path = filepath.Join(root, fmt.Sprintf("rank-%d", rank))
	}
	if err := os.MkdirAll(o.path, 0o777); err != nil {
		return nil, cannotWrite("the folder for --out", err)
	}
	folders := []string{o.path}
	if rank == 0 {
		folders = append(folders, orphanedFolders(root, worldSize)...)
	}
	var stale []string
	for _, folder := range folders {
		found, err := o.staleFiles(folder, loader.Position().Step)
		if err != nil {
			return nil, err
		}
		stale = append(stale, found...)
	}
	for _, path := range stale {
		if err := os.Remove(path); err != nil {
			return nil, cannotWrite("to --out", err)
		}
	}
	return o, nil
}

// orphanedFolders lists the folders of an earlier world size that no rank writes to now.
func orphanedFolders(root string, worldSize int) (folders []string) {
	if worldSize > 1 {
		folders = append(folders, root)
	}
	entries, _ := os.ReadDir(root) // it was just made
	for _, entry := range entries {
		if match := rankFolder.FindStringSubmatch(entry.Name()); match != nil && entry.IsDir() {
			if rank, _ := strconv.Atoi(match[1]); worldSize == 1 || rank >= worldSize {
				folders = append(folders, filepath.Join(root, entry.Name()))
			}
		}
	}
	return folders
}

// staleFiles checks that the files from step on are this run's. It returns those that were cut
// differently, whose samples are about to come again under other numbers.
func (o *outFolder) staleFiles(folder string, step int) (stale []string, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		match := batchFile.FindStringSubmatch(entry.Name())
		if match == nil {
			continue
		}
		if number, _ := strconv.Atoi(match[1]); number < step {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		layout, own := o.layoutOf(path)
		if !own {
			return nil, foreignFile(path)
		}
		if layout != o.layout {
			stale = append(stale, path)
		}
	}
	return stale, cannotWrite("to --out", err)
}

func (o *outFolder) layoutOf(path string) (layout string, own bool) {
	comment, _ := npz.Comment(path) // a file that cannot be read is not ours
	layout, own = strings.CutPrefix(comment, o.run+": ")
	return layout, own && o.resumed
}

func foreignFile(path string) error {
	return wrongCall("%s is from another run, and is never overwritten; choose another folder for --out, or go on with that run's --checkpoint", path)
}

func (o *outFolder) write(batch *engine.Batch) error {
	var arrays []npz.Array
	for _, name := range append([]string{"key"}, batch.Texts()...) {
		arrays = append(arrays, npz.Strings(name, batch.Strings(name)))
	}
	for _, name := range append(batch.Outputs(), "index", "valid") {
		tensor, err := batch.Host(name)
		if err != nil {
			return err
		}
		arrays = append(arrays, npz.Numbers(name, tensor))
	}
	path := filepath.Join(o.path, fmt.Sprintf("%06d.npz", batch.Position().Step))
	if _, own := o.layoutOf(path); own {
		if err := os.Remove(path); err != nil {
			return cannotWrite("to --out", err)
		}
	}
	err := atomicfile.Create(path, func(file io.Writer) error { return npz.Write(file, o.run+": "+o.layout, arrays) })
	if errors.Is(err, fs.ErrExist) {
		return foreignFile(path)
	}
	return cannotWrite("to --out", err)
}
