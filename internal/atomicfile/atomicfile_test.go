package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestAFileAppearsWholeOrNotAtAll(t *testing.T) {
	path, errFull := filepath.Join(t.TempDir(), "file"), errors.New("the disk is full")
	content := func() string {
		data, _ := os.ReadFile(path)
		return string(data)
	}
	for _, step := range []struct {
		put              func(string, func(io.Writer) error) error
		text             string
		failure, wantErr error
		want             string
	}{
		{Create, "half", errFull, errFull, ""},
		{Create, "first", nil, nil, "first"},
		{Create, "second", nil, fs.ErrExist, "first"},
		{Replace, "half", errFull, errFull, "first"},
		{Replace, "third", nil, nil, "third"},
	} {
		before := content()
		err := step.put(path, func(file io.Writer) error {
			_, err := io.WriteString(file, step.text)
			if content() != before {
				t.Errorf("%q shows while it is being written", step.text)
			}
			return errors.Join(err, step.failure)
		})
		entries, _ := os.ReadDir(filepath.Dir(path))
		if !errors.Is(err, step.wantErr) || content() != step.want || len(entries) != min(len(step.want), 1) {
			t.Fatalf("writing %q gave the error %v, the content %q and the files %v", step.text, err, content(), entries)
		}
	}
}

func TestAWriterNeverPublishesAnothersHalf(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	begun, proceed, later := make(chan struct{}), make(chan struct{}), make(chan error)
	earlier := Replace(path, func(io.Writer) error {
		go func() {
			later <- Replace(path, func(file io.Writer) error {
				close(begun)
				<-proceed
				_, err := io.WriteString(file, "later")
				return err
			})
		}()
		<-begun
		return nil
	})
	if _, err := os.Stat(path); err == nil || !errors.Is(earlier, ErrOvertaken) {
		t.Errorf("the earlier writer got %v, and the file's absence is %v", earlier, err)
	}
	close(proceed)
	err := <-later
	if content, _ := os.ReadFile(path); err != nil || string(content) != "later" {
		t.Errorf("the later writer got %v, and left %q", err, content)
	}
}
