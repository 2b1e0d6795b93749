package storage_test

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stoker-ml/stoker/internal/storage"
)

func cachedItems(t *testing.T) (paths []string, size int64) {
	paths, err := filepath.Glob(filepath.Join(os.Getenv("STOKER_REMOTE_CACHE"), "*", "??", "*"))
	must(t, err)
	for _, path := range paths {
		info, err := os.Stat(path)
		must(t, err)
		size += info.Size()
	}
	return paths, size
}

// countingWriter counts the bytes of bodies.
type countingWriter struct {
	http.ResponseWriter
	sent *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.sent.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}

func TestCacheServesOnlyWhatIsCurrentAndWhole(t *testing.T) {
	t.Setenv("STOKER_REMOTE_CACHE", t.TempDir())
	versions := [][]byte{noise(0, 2<<20+5), noise(1, 2<<20+5)}
	var version, sent atomic.Int64
	location := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content(fmt.Sprintf(`"%d"`, version.Load()), versions[version.Load()])(countingWriter{w, &sent}, r)
	}))
	// Reading in ranges and reading whole each keep a copy.
	read := func(when string, copies int) {
		data, object := versions[version.Load()], open(t, location)
		sent.Store(0)
		readsLike(t, object, data)
		whole, err := storage.ReadAll(t.Context(), location, 1<<30)
		if must(t, err); !bytes.Equal(whole, data) || sent.Load() != int64(copies*len(data)) {
			t.Errorf("%s: wrong bytes, or %d were downloaded and not %d", when, sent.Load(), copies*len(data))
		}
	}
	read("at first", 2)
	read("once cached", 0)
	version.Store(1)
	read("after a change", 2)
	items, _ := cachedItems(t)
	for i, path := range items {
		item, err := os.ReadFile(path)
		must(t, err)
		item[0]++
		must(t, os.WriteFile(path, item[:len(item)>>(i%2)], 0o600))
	}
	read("after damage", 2)
	read("after repair", 0)

	t.Setenv("STOKER_REMOTE_CACHE", items[0]) // a file, which cannot hold a cache
	readsLike(t, open(t, location), versions[1])
}

const numberedObjects = 100

func numbered(i int) []byte { return noise(byte(i), 20_000+100*i) }

// readNumbered checks random objects, and prints a dot for each.
func readNumbered(t *testing.T, server string, count int, progress io.Writer) {
	for range count {
		i := rand.IntN(numberedObjects)
		data, err := storage.ReadAll(t.Context(), fmt.Sprint(server, "/", i), 1<<20)
		if must(t, err); !bytes.Equal(data, numbered(i)) {
			t.Fatalf("object %d differs", i)
		}
		fmt.Fprint(progress, ".")
	}
}

func TestCacheIsSharedByProcessesThatAreKilled(t *testing.T) {
	if server := os.Getenv("STOKER_TEST_SERVER"); server != "" {
		readNumbered(t, server, math.MaxInt, os.Stdout)
	}
	const limit = 1 << 20
	t.Setenv("STOKER_REMOTE_CACHE", t.TempDir())
	t.Setenv("STOKER_REMOTE_CACHE_SIZE", "1MiB")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		i, _ := strconv.Atoi(r.URL.Path[1:])
		content(`"1"`, numbered(i))(w, r)
	}))
	defer server.Close()
	for round := range 6 {
		var ranks sync.WaitGroup
		for rank := range 3 {
			ranks.Go(func() { killAfter(t, server.URL, 10+7*round+rank) })
		}
		ranks.Wait()
		if _, size := cachedItems(t); size > limit {
			t.Fatalf("the cache holds %d bytes", size)
		}
		if round == 2 {
			must(t, os.Truncate(filepath.Join(os.Getenv("STOKER_REMOTE_CACHE"), "stoker-remote-1", "ledger"), 100))
		}
	}
	readNumbered(t, server.URL, 2*numberedObjects, io.Discard)
	if _, size := cachedItems(t); size > limit || size < limit/2 {
		t.Errorf("the cache holds %d bytes, and should be nearly full", size)
	}
}

func killAfter(t *testing.T, server string, reads int) {
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "STOKER_TEST_SERVER="+server)
	output, err := child.StdoutPipe()
	if err = cmp.Or(err, child.Start()); err != nil {
		t.Error(err)
		return
	}
	first, _ := io.ReadAll(io.LimitReader(output, int64(reads)))
	_ = child.Process.Kill()
	rest, _ := io.ReadAll(output)
	_ = child.Wait()
	if said := string(first) + string(rest); len(first) < reads || strings.Trim(said, ".") != "" {
		t.Errorf("a reader said %s", said)
	}
}
