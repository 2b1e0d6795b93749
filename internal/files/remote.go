package files

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/storage"
)

// parallelDownloads bounds the goroutines of one Fetch.
const parallelDownloads = 256

// remote is what an index needs for files that are objects on a server.
type remote struct {
	stamps []atomic.Uint64 // the version of each file that this run has seen

	mutex   sync.Mutex
	fetched map[int]*download
}

// download is a file's bytes, or what makes it a bad sample.
type download struct {
	data  []byte
	err   error
	users int
}

func (x *Index) findRemote() {
	for i := range x.entries {
		if x.isRemote(i) {
			x.remote = &remote{stamps: make([]atomic.Uint64, x.Len()), fetched: map[int]*download{}}
			return
		}
	}
}

// Remote reports whether any file is on a server, and so worth a Fetch.
func (x *Index) Remote() bool { return x.remote != nil }

func (x *Index) isRemote(i int) bool {
	name := x.name(i)
	return storage.IsRemote(name) || storage.IsRemote(x.root) && !filepath.IsAbs(name)
}

// Fetch downloads the remote files that the indexes have at the given places, all at once. ReadFile then
// finds them in memory until release is called. It fails for an outage, and leaves a bad sample to ReadFile.
func Fetch(ctx context.Context, indices []int, indexes ...*Index) (release func(), err error) {
	type file struct {
		index *Index
		i     int
	}
	held := map[file]*bool{}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	for _, i := range indices {
		for _, x := range indexes {
			if !x.Remote() || !x.isRemote(i) || held[file{x, i}] != nil {
				continue
			}
			holds := new(bool)
			held[file{x, i}] = holds
			group.Go(func() error {
				_, err := x.hold(groupCtx, i)
				*holds = err == nil
				return err
			})
		}
	}
	release = func() {
		for f, holds := range held {
			if *holds {
				f.index.remote.release(f.i)
			}
		}
	}
	if err := group.Wait(); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func (x *Index) readRemote(i int, buffer []byte) ([]byte, error) {
	d, err := x.hold(context.Background(), i)
	if err != nil {
		return buffer, err
	}
	defer x.remote.release(i)
	return append(buffer[:0], d.data...), d.err
}

// hold brings a file into memory, unless it is there, and keeps it until it is released.
func (x *Index) hold(ctx context.Context, i int) (*download, error) {
	if d := x.remote.share(i, nil); d != nil {
		return d, nil
	}
	d := new(download)
	d.data, d.err = x.download(ctx, i, storage.NewBuffer(int(x.Cost(i))))
	if _, bad := errors.AsType[*fault.SampleError](d.err); d.err != nil && !bad {
		return nil, d.err
	}
	return x.remote.share(i, d), nil
}

// share adds a user to a file's download. If there is none, fresh becomes it.
func (r *remote) share(i int, fresh *download) *download {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	d := cmp.Or(r.fetched[i], fresh)
	if d != nil {
		r.fetched[i] = d
		d.users++
	}
	return d
}

func (r *remote) release(i int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	d := r.fetched[i]
	if d.users--; d.users == 0 {
		delete(r.fetched, i)
		storage.FreeBuffer(d.data)
	}
}

func (x *Index) download(ctx context.Context, i int, buffer []byte) ([]byte, error) {
	location := x.name(i)
	if !storage.IsRemote(location) {
		location = storage.Join(x.root, location)
	}
	seen := &x.remote.stamps[i]
	data, stamp, err := storage.Download(ctx, location, storage.Stamp(seen.Load()), MaxFileSize, buffer)
	switch {
	case errors.Is(err, storage.ErrTooLarge):
		return data, fault.OverLimit.Errorf("%v", err)
	case errors.Is(err, fs.ErrNotExist):
		return data, cmp.Or(x.checkBucketRoot(ctx), fault.Unreadable.Errorf("%v", err))
	case err == nil:
		seen.Store(uint64(stamp))
		x.entries[i].size.Store(uint32(len(data)))
	}
	return data, err
}

// checkBucketRoot tells a wrong or vanished root from one missing object, where the bucket lets it be listed.
func (x *Index) checkBucketRoot(ctx context.Context) error {
	if !storage.IsS3(x.root) {
		return nil
	}
	for range storage.List(ctx, storage.Join(x.root, ""), false) {
		return nil
	}
	return fault.Errorf(fault.SourceUnavailable, "there is nothing under %s", storage.Redact(x.root))
}
