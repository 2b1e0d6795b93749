package ops_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/engine"
)

// twoLists has a list of 90 samples and one of 10.
func twoLists(t *testing.T) string {
	list := func(count int) (text string) {
		for i := range count {
			text += fmt.Sprintf("%02d %d\n", i, i%2)
		}
		return text
	}
	return folderOf(t, "large", list(90), "small", list(10))
}

func openMix(t *testing.T, root, keys, large, small string, options ...engine.Option) *engine.Loader {
	t.Helper()
	loader, err := openIn(t, root, fmt.Sprintf("outputs: [label]\nbatch_size: 5\nsource: {op: mix, %s, sources: "+
		"[{op: file_list, files: large, name: L, %s}, {op: file_list, files: small, name: S, %s}]}", keys, large, small), options...)
	must(t, err)
	return loader
}

func keysOfEpoch(t *testing.T, loader *engine.Loader) (keys []string) {
	t.Helper()
	for batch, err := range loader.Epoch(t.Context()) {
		must(t, err)
		keys = append(keys, batch.Strings("key")...)
	}
	return keys
}

// tally counts, for each source, how many of its samples came how often.
func tally(keys []string) string {
	times, samples := map[string]int{}, map[string]int{}
	for _, key := range keys {
		times[key]++
	}
	for key, count := range times {
		samples[fmt.Sprint(key[:1], "x", count)]++
	}
	return fmt.Sprint(samples)
}

func TestMixShares(t *testing.T) {
	root := twoLists(t)
	for _, c := range []struct {
		keys, large, small string
		epochs             int
		want               string
	}{
		{"shuffle: false", "", "", 1, "map[Lx1:90 Sx1:10]"},
		{"shuffle: true", "", "", 2, "map[Lx2:90 Sx2:10]"},
		{"shuffle: true", "weight: 3", "weight: 7", 1, "map[Lx1:30 Sx7:10]"},
		{"shuffle: true", "weight: 3", "weight: 7", 3, "map[Lx1:90 Sx21:10]"},
		{"shuffle: true, epoch_size: 900", "weight: 0.5", "weight: 0.5", 1, "map[Lx5:90 Sx45:10]"},
		{"subset: 0.5", "", "subset: 0.2", 1, "map[Lx1:45 Sx1:2]"},
		{"repeat: 2", "", "", 1, "map[Lx2:45 Sx2:5]"},
	} {
		var keys []string
		loader := openMix(t, root, c.keys, c.large, c.small)
		for range c.epochs {
			keys = append(keys, keysOfEpoch(t, loader)...)
		}
		wantSpelt(t, fmt.Sprint(c), tally(keys), c.want)
	}
}

func TestMixShardsAndResumes(t *testing.T) {
	root := twoLists(t)
	open := func(weight string, options ...engine.Option) *engine.Loader {
		return openMix(t, root, "shuffle: true", "weight: 1", weight, options...)
	}
	whole := open("weight: 1")
	first, second := keysOfEpoch(t, whole), keysOfEpoch(t, whole)
	if slices.Equal(first, second) {
		t.Error("two epochs have one order")
	}
	stopped := open("weight: 1")
	keysOfEpoch(t, stopped)
	for batch, err := range stopped.Epoch(t.Context()) {
		if must(t, err); batch.Position().Offset+batch.Len() == 40 {
			break
		}
	}
	for rank := range 2 {
		loader := open("weight: 1", engine.Rank(rank, 2))
		must(t, loader.Restore(stopped.State()))
		keys := keysOfEpoch(t, loader)
		for i, key := range keys {
			if want := second[40+2*i+rank]; key != want {
				t.Fatalf("rank %d has %s at %d, want %s", rank, key, i, want)
			}
		}
		if small := strings.Count(fmt.Sprint(keys), "S"); len(keys) != 30 || small < 7 || small > 23 {
			t.Errorf("rank %d has %d samples, and %d from the small source", rank, len(keys), small)
		}
	}
	wantSpelt(t, "another weight", fmt.Sprint(open("weight: 2").Restore(stopped.State())), "...differs in the sampling...")
}

func TestMixReadsEachSourcesOwnFields(t *testing.T) {
	root := folderOf(t, "i/a.png", grayPNG(t, 1, 2), "m/a.png", grayPNG(t, 3, 4), "m.csv", "mask,image,id\ni/a.png,m/a.png,1")
	server := httptest.NewServer(http.FileServer(http.Dir(root)))
	defer server.Close()
	source := "source: {op: mix, sources: [{op: paired_folders, images: i, masks: m}, {op: mix, sources: [" +
		"{op: file_list, name: web, files: '" + server.URL + "/m.csv', fields: {mask: mask, id: {dtype: int64}, data: image}}]}]}"
	wantSpelt(t, source, spelt(t, root, source+flipWithMask), "[]\n1/web/i/a.png [4 3] [2 1]\n0/a.png [2 1] [4 3]")
}

func TestMixMistakes(t *testing.T) {
	root := folderOf(t, "pets/cat/1.png", "", "pets/dog/1.png", "", "dogs/dog/1.png", "")
	const pets, dogs = "\n  - {op: image_folder, root: pets", "}\n  - {op: image_folder, root: dogs"
	for sources, want := range map[string]string{
		" []":                                    "pipeline.yaml:4:12: sources is empty...",
		pets + ", shufle: true}\n  - {op: flip}": `pipeline.yaml:5:36: image_folder has no key "shufle"...pipeline.yaml:6:10: flip is no source...`,
		pets + ", weight: 0}":                    "pipeline.yaml:5:44: weight cannot be...",
		pets + ", weight: 1" + dogs + "}":        "pipeline.yaml:6:10: only some sources have a weight...",
		pets + ", name: a" + dogs + ", name: a}": `pipeline.yaml:6:42: two sources are named "a"...`,
		pets + dogs + "}":                        `source 1 of the mix: the label 0 is "dog" here and "cat" in an earlier source...`,
		pets + "}\n  balance: true":              "balance, class_weights and weights go under each source...",
		pets + ", weight: 99" + dogs + ", weight: 1, classes: [cat, dog]}": "source 1 of the mix would get none...",
	} {
		wantSpelt(t, sources, spelt(t, root, "outputs: [label]\nsource:\n  op: mix\n  sources:"+sources), "invalid_pipeline: "+want)
	}
}
