package ops

import (
	"cmp"
	"context"
	"errors"
	"sort"
	"strconv"
	"unsafe"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/files"
	"github.com/stoker-ml/stoker/internal/mapped"
	"github.com/stoker-ml/stoker/internal/params"
	"github.com/stoker-ml/stoker/internal/storage"
)

// mappedDataset is what the datasets share whose samples are parts of mapped files, one shard after another.
type mappedDataset struct {
	location string
	arrays   []mapped.Array
	// names and ends have each shard's name, and the index after its last sample.
	names []string
	ends  []int
}

func checkLocal(param string, paths ...params.Path) error {
	for _, path := range paths {
		if storage.IsRemote(string(path)) {
			return &Mistake{Param: param, Message: "remote files cannot be mapped into memory", Suggestion: "copy them to a local disk"}
		}
	}
	return nil
}

// mapAll maps files, and has describe say what lies in each. After an error, the dataset must still be closed.
func (d *mappedDataset) mapAll(ctx context.Context, paths []string, describe func(array *mapped.Array, head []byte) error) error {
	d.arrays = make([]mapped.Array, len(paths))
	failures := make([]error, len(paths))
	interrupted := files.Sweep(ctx, len(paths), func(_ context.Context, i int, head *[]byte) error {
		if d.arrays[i].File, failures[i] = mapped.Open(paths[i]); failures[i] == nil {
			*head, failures[i] = d.arrays[i].Head()
		}
		if failures[i] == nil {
			failures[i] = refuseFile(paths[i], describe(&d.arrays[i], *head))
		}
		return nil // the first file's failure is reported, whichever came first
	})
	return cmp.Or(interrupted, cmp.Or(failures...))
}

// refuseFile turns what is wrong with a whole file into the reason that a source cannot be opened.
func refuseFile(path string, err error) error {
	if bad, isBad := errors.AsType[*fault.SampleError](err); isBad {
		return fault.Errorf(fault.InvalidPipeline, "%s: %s", path, bad.Detail)
	}
	return err
}

func (d *mappedDataset) addShard(name string, samples int) {
	d.names, d.ends = append(d.names, name), append(d.ends, d.Len()+samples)
}

// locate returns a sample's shard, and its number there.
func (d *mappedDataset) locate(index int) (shard, own int) {
	if shard = sort.SearchInts(d.ends, index+1); shard > 0 {
		index -= d.ends[shard-1]
	}
	return shard, index
}

func (d *mappedDataset) keyAt(shard, place int) string {
	return d.names[shard] + ":" + strconv.Itoa(place)
}

func (d *mappedDataset) Len() int {
	if len(d.ends) == 0 {
		return 0
	}
	return d.ends[len(d.ends)-1]
}

func (d *mappedDataset) Summarize(index int) (samples int, labels uint64) {
	shard, _ := d.locate(index)
	return d.ends[shard] - index, 0
}

func (*mappedDataset) Cost(int) int64     { return 0 } // samples are all of a size
func (d *mappedDataset) Location() string { return d.location }

// Memory leaves out the files' pages, which the system takes back when it needs them.
func (d *mappedDataset) Memory() int64 {
	return int64(len(d.arrays)) * int64(unsafe.Sizeof(mapped.Array{}))
}

func (d *mappedDataset) Close() (err error) {
	for _, array := range d.arrays {
		if array.File != nil {
			err = errors.Join(err, array.Close())
		}
	}
	return err
}
