package files

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/storage"
)

// systemFolders are made by archivers, file servers and operating systems, as are names that start with a dot.
var systemFolders = []string{"__MACOSX", "__pycache__", "@eaDir", "lost+found", "$RECYCLE.BIN", "System Volume Information"}

const (
	keyEnd = 0
	// Listing waits on the file system, not the CPU.
	parallelListings = 16
)

// Folder is one class's files.
type Folder struct {
	Name         string
	Count, Label int

	keys    string // each followed by keyEnd
	objects []object
}

// ListFolders lists a medium's files in each subfolder of root, in torchvision's order.
// If no subfolder has any, root itself is the only folder, named ".".
func ListFolders(ctx context.Context, root string, medium *Medium, log *slog.Logger) ([]Folder, error) {
	source, err := treeAt(root, medium)
	if err != nil {
		return nil, err
	}
	folders, err := listClasses(ctx, source, medium, log)
	if ctx.Err() != nil {
		return nil, fault.Interruption(ctx)
	}
	if fault.ReasonOf(err) == fault.InvalidPipeline {
		return nil, err
	}
	if err != nil {
		return nil, fault.Errorf(fault.SourceUnavailable, "cannot list the %s: %w", medium.plural, err)
	}
	if len(folders) == 0 {
		return nil, fault.Errorf(fault.SourceUnavailable, "no %s under %s; %s", medium.plural, root, hintForEmpty(ctx, source, medium))
	}
	return folders, nil
}

// hintForEmpty names the source that would find files there, or else says what was looked for.
func hintForEmpty(ctx context.Context, source tree, medium *Medium) string {
	for _, other := range []*Medium{Images, Audio} {
		if other == medium {
			continue
		}
		if found, _ := listClasses(ctx, source, other, slog.New(slog.DiscardHandler)); len(found) > 0 {
			return fmt.Sprintf("it holds %s, which the source %s reads", other.plural, other.source)
		}
	}
	return fmt.Sprintf("looked for %s in any letter case", strings.Join(medium.suffixes, " "))
}

// tree is the folders under a root.
type tree interface {
	// top reads the root alone. Its subfolders are sorted.
	top(ctx context.Context, medium *Medium) (root *directory, subfolders []*directory, err error)
	// walk reads a subfolder and everything below it.
	walk(ctx context.Context, d *directory) ([]*directory, error)
}

func treeAt(root string, medium *Medium) (tree, error) {
	if storage.IsS3(root) {
		return bucketTree(storage.Join(root, "")), nil
	} else if storage.IsRemote(root) {
		return nil, fault.Errorf(fault.InvalidPipeline, "%s: a web server cannot be listed; name the %s in a list, for file_list", storage.Redact(root), medium.plural)
	}
	return diskTree(root), storage.CheckScheme(root)
}

func listClasses(ctx context.Context, source tree, medium *Medium, log *slog.Logger) ([]Folder, error) {
	top, subfolders, err := source.top(ctx, medium)
	if err != nil {
		return nil, err
	}
	folders := make([]Folder, len(subfolders))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelListings)
	for i, subfolder := range subfolders {
		group.Go(func() error {
			found, err := source.walk(ctx, subfolder)
			folders[i] = gather(subfolder.key, found)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(folders, func(f Folder) bool { return f.Count > 0 }) {
		if len(top.files) == 0 {
			return nil, nil
		}
		return []Folder{gather(".", []*directory{top})}, nil
	}
	if len(top.files) > 0 {
		log.Warn(medium.plural+" outside the class folders are left out", "count", len(top.files), "first", top.files[0])
	}
	for _, folder := range folders {
		if folder.Count == 0 {
			log.Warn("a class folder has no "+medium.plural+", and keeps its label", "folder", folder.Name)
		}
	}
	return folders, nil
}

func gather(name string, directories []*directory) Folder {
	slices.SortFunc(directories, func(a, b *directory) int { return cmp.Compare(a.key, b.key) })
	var keys strings.Builder
	var objects []object
	count := 0
	for _, d := range directories {
		for _, file := range d.files {
			keys.WriteString(path.Join(d.key, file))
			keys.WriteByte(keyEnd)
		}
		objects = append(objects, d.objects...)
		count, d.files, d.objects = count+len(d.files), nil, nil
	}
	return Folder{Name: name, Count: count, keys: keys.String(), objects: objects}
}

type directory struct {
	parent   *directory
	key      string // the path under the root, with forward slashes
	resolved string // the path without symbolic links
	medium   *Medium
	files    []string
	objects  []object // in a bucket, one for each file
}

func ignored(name string) bool {
	return strings.HasPrefix(name, ".") || slices.Contains(systemFolders, name)
}

// diskTree is a local folder's path.
type diskTree string

func (t diskTree) top(_ context.Context, medium *Medium) (*directory, []*directory, error) {
	resolved, err := filepath.EvalSymlinks(string(t))
	if err != nil {
		return nil, nil, err
	}
	root := &directory{resolved: resolved, medium: medium}
	subfolders, err := root.read()
	return root, subfolders, err
}

func (diskTree) walk(ctx context.Context, d *directory) ([]*directory, error) {
	found := []*directory{d}
	for i := 0; i < len(found) && ctx.Err() == nil; i++ {
		below, err := found[i].read()
		if err != nil {
			return nil, err
		}
		found = append(found, below...)
	}
	return found, ctx.Err()
}

// read fills in d's files and returns its subfolders, both sorted.
func (d *directory) read() ([]*directory, error) {
	entries, err := os.ReadDir(d.resolved)
	var below []*directory
	for _, entry := range entries {
		name := entry.Name()
		if ignored(name) {
			continue
		}
		if !entry.IsDir() && d.medium.has(name) {
			d.files = append(d.files, name)
		} else if resolved, isFolder := d.enter(entry); isFolder {
			below = append(below, &directory{parent: d, key: path.Join(d.key, name), resolved: resolved, medium: d.medium})
		}
	}
	return below, err
}

// enter resolves an entry that is a folder, or a link to one that does not lead back above d.
func (d *directory) enter(entry fs.DirEntry) (resolved string, isFolder bool) {
	resolved = filepath.Join(d.resolved, entry.Name())
	if entry.Type()&fs.ModeSymlink == 0 {
		return resolved, entry.IsDir()
	}
	resolved, err := filepath.EvalSymlinks(resolved)
	if err != nil {
		return "", false
	}
	for above := d; above != nil; above = above.parent {
		if relative, err := filepath.Rel(resolved, above.resolved); err == nil && filepath.IsLocal(relative) {
			return "", false
		}
	}
	info, err := os.Stat(resolved)
	return resolved, err == nil && info.IsDir()
}
