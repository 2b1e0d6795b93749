package files

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/stoker-ml/stoker/internal/storage"
)

// object is what a listing tells of a file, besides its name.
type object struct {
	size  int64
	stamp storage.Stamp
}

// bucketTree is an s3:// location that ends with a slash.
type bucketTree string

func (t bucketTree) top(ctx context.Context, medium *Medium) (root *directory, subfolders []*directory, err error) {
	root = &directory{medium: medium}
	for entry, err := range storage.List(ctx, string(t), false) {
		if err != nil {
			return nil, nil, err
		}
		name, isFolder := strings.CutSuffix(strings.TrimPrefix(entry.Location, string(t)), "/")
		if !isFolder {
			root.addObject(name, entry)
		} else if !unlisted(name) {
			subfolders = append(subfolders, &directory{key: name, medium: medium})
		}
	}
	root.sortObjects()
	slices.SortFunc(subfolders, func(a, b *directory) int { return cmp.Compare(a.key, b.key) })
	return root, subfolders, nil
}

func (t bucketTree) walk(ctx context.Context, d *directory) ([]*directory, error) {
	found := map[string]*directory{}
	for entry, err := range storage.List(ctx, string(t)+d.key+"/", true) {
		if err != nil {
			return nil, err
		}
		key := strings.TrimPrefix(entry.Location, string(t))
		if slices.ContainsFunc(strings.Split(key, "/"), unlisted) {
			continue
		}
		folder := path.Dir(key)
		if found[folder] == nil {
			found[folder] = &directory{key: folder, medium: d.medium}
		}
		found[folder].addObject(path.Base(key), entry)
	}
	for _, below := range found {
		below.sortObjects()
	}
	return slices.Collect(maps.Values(found)), nil
}

// unlisted adds to the ignored names those that no file can have.
func unlisted(name string) bool {
	return ignored(name) || name == "" || strings.ContainsRune(name, keyEnd)
}

func (d *directory) addObject(name string, entry storage.Entry) {
	if d.medium.has(name) && !unlisted(name) {
		d.files, d.objects = append(d.files, name), append(d.objects, object{entry.Size, storage.StampOf(entry)})
	}
}

// sortObjects is for the servers that list in an order of their own.
func (d *directory) sortObjects() { sort.Sort(byName{d}) }

type byName struct{ *directory }

func (d byName) Len() int           { return len(d.files) }
func (d byName) Less(i, j int) bool { return d.files[i] < d.files[j] }
func (d byName) Swap(i, j int) {
	d.files[i], d.files[j] = d.files[j], d.files[i]
	d.objects[i], d.objects[j] = d.objects[j], d.objects[i]
}

// adoptListing keeps the sizes and versions that came with a bucket's keys.
func (x *Index) adoptListing(folders []Folder) {
	i := 0
	for _, folder := range folders {
		for _, o := range folder.objects {
			x.entries[i].size.Store(uint32(min(o.size, MaxFileSize)))
			x.remote.stamps[i].Store(uint64(o.stamp))
			i++
		}
	}
}
