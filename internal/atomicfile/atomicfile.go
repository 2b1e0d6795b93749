// Package atomicfile writes files that appear whole or not at all, even if the process is killed.
package atomicfile

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// ErrOvertaken means that a later writer of the same file has taken over.
var ErrOvertaken = errors.New("another process is writing the same file")

// Replace writes a file, and puts it in place of any that has its name.
func Replace(path string, write func(io.Writer) error) error {
	return viaDraft(path, write, os.Rename)
}

// Create writes a file that must not exist yet. If it does, the error matches fs.ErrExist.
func Create(path string, write func(io.Writer) error) error {
	if err := createUnnamed(path, write); !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return viaDraft(path, write, func(draft, path string) error {
		// Not a hard link, which many network and removable file systems lack.
		if _, err := os.Lstat(path); err == nil {
			return &os.PathError{Op: "create", Path: path, Err: os.ErrExist}
		}
		return os.Rename(draft, path)
	})
}

// viaDraft writes beside path under a hidden name. The name is fixed, so a rerun clears up after a kill.
func viaDraft(path string, write func(io.Writer) error, publish func(draft, path string) error) error {
	draft := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".draft")
	_ = os.Remove(draft) // a new file, since another process may still be writing the old one
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, os.ErrExist) {
		return ErrOvertaken
	} else if err != nil {
		return err
	}
	err = fill(file, write)
	if !isNamed(file, draft) { // the name now stands for the other's draft, which may be half written
		return errors.Join(cmp.Or(err, ErrOvertaken), file.Close())
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = publish(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
	}
	return err
}

func isNamed(file *os.File, path string) bool {
	own, _ := file.Stat() // what cannot be looked up is the same as nothing
	named, _ := os.Stat(path)
	return os.SameFile(own, named)
}

func fill(file *os.File, write func(io.Writer) error) error {
	if err := write(file); err != nil {
		return err
	}
	return file.Sync()
}
