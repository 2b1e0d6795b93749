package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/internal/atomicfile"
)

// stateFields are the documented parts of a state that the command looks at.
type stateFields struct {
	Layout struct {
		WorldSize int    `json:"world_size"`
		BatchSize int    `json:"batch_size"`
		LastBatch string `json:"last_batch"`
	} `json:"layout"`
	Fingerprints json.RawMessage `json:"fingerprints"`
}

func fieldsOf(state []byte) (fields stateFields) {
	_ = json.Unmarshal(state, &fields) // Restore is the judge of a damaged state
	return fields
}

// maxStateSize keeps a model's checkpoint, given by mistake, from being read whole.
const maxStateSize = 1 << 16

func readState(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxStateSize))
}

// restore moves the loader to the position of this process's checkpoint, or else of the --resume files.
func (r *run) restore() (resumed bool, err error) {
	rank, worldSize := r.loader.Rank()
	paths := r.resume
	if r.checkpoint != "" {
		r.saver = &checkpointer{path: r.checkpoint, every: r.checkpointEvery}
		if r.out != "" {
			r.saver.every = 0
		}
		if worldSize > 1 {
			r.saver.path = fmt.Sprintf("%s.rank-%d", r.checkpoint, rank)
		}
		if info, err := os.Stat(r.saver.path); err == nil && !info.Mode().IsRegular() {
			return false, wrongCall("--checkpoint names one file, and %s is a folder, a device or a pipe", r.saver.path)
		}
		if err := cmp.Or(r.checkResumeFiles(worldSize), r.checkSiblings(worldSize)); err != nil {
			return false, err
		}
		if _, err := os.Stat(r.saver.path); !errors.Is(err, fs.ErrNotExist) {
			// A supervisor restarts the same command, which must not go back to where it first began.
			if paths = []string{r.saver.path}; len(r.resume) > 0 {
				r.screen.printf("stoker: --resume is not used, because the checkpoint %s exists\n", r.saver.path)
			}
		}
	}
	var states [][]byte
	for _, path := range paths {
		state, err := readState(path)
		if err == nil {
			states = append(states, state)
			err = r.loader.Restore(state)
		}
		if err != nil {
			return false, wrongCall("cannot resume from %s: %w", path, err)
		}
	}
	if len(states) > 1 {
		err = r.loader.Restore(states...)
	}
	if at := r.loader.Position(); len(states) > 0 {
		r.screen.printf("stoker: resuming at sample %d of epoch %d, from %s\n", at.Offset, at.Epoch, strings.Join(paths, ", "))
	}
	return len(states) > 0, err
}

// checkResumeFiles refuses to resume from the files that this launch's ranks write. A fast rank
// would move its file on before a slow one had read it, and they would start at different positions.
func (r *run) checkResumeFiles(worldSize int) error {
	folder, _ := os.Stat(filepath.Dir(r.checkpoint)) // a missing folder is the same as no other
	for _, path := range r.resume {
		its, _ := os.Stat(filepath.Dir(path))
		if worldSize > 1 && os.SameFile(folder, its) && strings.HasPrefix(filepath.Base(path), filepath.Base(r.checkpoint)+".rank-") {
			return wrongCall("--resume %s names a file that --checkpoint rewrites while other ranks may still be reading it; "+
				"give --checkpoint a new name, or leave out --resume so that each rank goes on from its own file", path)
		}
	}
	return nil
}

// checkSiblings refuses checkpoints that another number of ranks wrote under this name. Each rank
// would go on from its own file or from nothing, and they would no longer agree on the position.
func (r *run) checkSiblings(worldSize int) error {
	folder, name := filepath.Split(r.checkpoint)
	entries, _ := os.ReadDir(filepath.Clean(folder)) // a missing folder has no checkpoints
	var others []string
	for _, entry := range entries {
		if entry.Name() != name && !strings.HasPrefix(entry.Name(), name+".rank-") {
			continue
		}
		path := folder + entry.Name()
		state, _ := readState(path)
		if written := fieldsOf(state).Layout.WorldSize; written != 0 && written != worldSize {
			others = append(others, path)
		}
	}
	if others != nil {
		return wrongCall("%s was written with another world size than %d; go on with --resume %s and a new name for --checkpoint",
			others[0], worldSize, strings.Join(others, " --resume "))
	}
	return nil
}

// checkpointer keeps the position after the last batch that every sink has taken. A nil one does nothing.
type checkpointer struct {
	path    string
	every   time.Duration
	state   []byte
	savedAt time.Time
}

// start saves at once, so that a run which is killed early is known to have begun.
func (c *checkpointer) start(loader *engine.Loader) error {
	if c == nil {
		return nil
	}
	c.state = loader.State()
	return cmp.Or(cannotWrite("the checkpoint", os.MkdirAll(filepath.Dir(c.path), 0o777)), c.save())
}

func (c *checkpointer) advance(loader *engine.Loader) error {
	if c == nil {
		return nil
	}
	if c.state = loader.State(); time.Since(c.savedAt) < c.every {
		return nil
	}
	return c.save()
}

func (c *checkpointer) save() error {
	if c == nil {
		return nil
	}
	c.savedAt = time.Now()
	return cannotWrite("the checkpoint", atomicfile.Replace(c.path, func(file io.Writer) error {
		_, err := fmt.Fprintf(file, "%s\n", c.state)
		return err
	}))
}
