package storage_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/storage"
	"github.com/stoker-ml/stoker/internal/storage/storagetest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFailure(t *testing.T, err error, reason fault.Reason, text string) {
	t.Helper()
	if fault.ReasonOf(err) != reason || !strings.Contains(fmt.Sprint(err), text) || strings.Contains(err.Error(), "SECRET") || errors.Is(err, io.EOF) {
		t.Errorf("got %s: %v\nwant %s: ...%s..., with no secret and no io.EOF", fault.ReasonOf(err), err, reason, text)
	}
}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func content(tag string, data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Etag", tag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
	}
}

// serve returns a URL that is full of secrets.
func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "//", "//user:SECRET@", 1) + "/object?signature=SECRET"
}

func open(t *testing.T, location string) storage.Object {
	t.Helper()
	entries, err := storage.Expand(t.Context(), []string{location})
	must(t, err)
	object, err := storage.Open(t.Context(), entries[0])
	must(t, err)
	t.Cleanup(func() { object.Close() })
	return object
}

// readsLike compares random reads, some past the end, with those of a bytes.Reader.
func readsLike(t *testing.T, object storage.Object, data []byte) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 12 {
		off, size := random.Int64N(int64(len(data)+1)), 1+random.IntN(len(data)>>i+1)
		if i == 0 {
			off, size = 0, len(data)+1
		}
		got, want := make([]byte, size), make([]byte, size)
		n, err := object.ReadAt(t.Context(), got, off)
		wantN, wantErr := bytes.NewReader(data).ReadAt(want, off)
		if n != wantN || !errors.Is(err, wantErr) || !bytes.Equal(got, want) {
			t.Fatalf("%d bytes at %d: got %d, %v; want %d, %v, and the same bytes", size, off, n, err, wantN, wantErr)
		}
	}
}

func TestExpand(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("folder.tar", 0o777))
	for _, name := range []string{"a08.tar", "a09.tar", "a10.tar", "b8.tar", "b9.tar", "._a08.tar", "[c].txt"} {
		must(t, os.WriteFile(name, nil, 0o666))
	}
	for patterns, want := range map[string]string{
		"*.tar":                   "a08.tar a09.tar a10.tar b8.tar b9.tar",
		"b?.tar a{09..10}.tar":    "b8.tar b9.tar a09.tar a10.tar",
		"a{0..0}{8..9}.* [c].txt": "a08.tar a09.tar [c].txt",
	} {
		entries, err := storage.Expand(t.Context(), strings.Fields(patterns))
		must(t, err)
		if !slices.EqualFunc(entries, strings.Fields(want), func(e storage.Entry, name string) bool { return e.Location == name }) {
			t.Errorf("%s gave %v, want %s", patterns, entries, want)
		}
	}
	for _, c := range []struct {
		pattern string
		reason  fault.Reason
		text    string
	}{
		{"a{08..11}.tar", fault.SourceUnavailable, "a11.tar"},
		{"*.tgz", fault.SourceUnavailable, "nothing matches *.tgz"},
		{"folder.tar", fault.SourceUnavailable, "is not a file"},
		{"**/*.tar", fault.InvalidPipeline, "one * for each level"},
		{"gs://bucket/a.tar?token=SECRET", fault.InvalidPipeline, "gs:// cannot be read"},
		{"{9..8}", fault.InvalidPipeline, "count upwards"},
		{"{0..999}{0..99999999999}", fault.InvalidPipeline, "at most"},
		{"http://127.0.0.1/*.tar?token=SECRET", fault.InvalidPipeline, "cannot be listed"},
		{"http://user:a/SECRET@127.0.0.1/a", fault.InvalidPipeline, "not a valid URL"},
		{"s3://bucket/a.tar", fault.InvalidPipeline, `import _ "github.com/stoker-ml/stoker/s3"`},
	} {
		_, err := storage.Expand(t.Context(), []string{c.pattern})
		wantFailure(t, err, c.reason, c.text)
	}
}

func TestLocations(t *testing.T) {
	for _, c := range [][2]string{
		{storage.Redact("HTTPS://u:p@host:8/a@b.jpg?sig=1#x"), "HTTPS://host:8/a@b.jpg"},
		{storage.Redact("http://host:80/a@2x.jpg"), "http://host:80/a@2x.jpg"},
		{storage.Redact("s3://b/a?#@.jpg"), "s3://b/a?#@.jpg"},
		{storage.Redact("s3://b/a?X-Amz-Signature=1"), "s3://b/a"},
		{storage.Redact("data/u:p@a?.jpg"), "data/u:p@a?.jpg"},
		{storage.Mask(`{a: 'http://u:p@h/a?s=é&t', b: s3://k:a/b@c/?.tar} why?`), `{a: 'http://***@h/a?*****', b: s3://*****@c/?.tar} why?`},
		{storage.Join("http://host/d/?sig=a/b", "./x y/50%?.jpg"), "http://host/d/x%20y/50%25%3F.jpg?sig=a/b"},
		{storage.Join("s3://b", "x y#.jpg"), "s3://b/x y#.jpg"},
		{storage.Dir("http://host/d/list?sig=a/b"), "http://host/d?sig=a/b"},
		{storage.Dir("s3://b/list"), "s3://b"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestLocalFile(t *testing.T) {
	path, data := filepath.Join(t.TempDir(), "file"), noise(0, 1000)
	must(t, os.WriteFile(path, data, 0o666))
	object := open(t, path)
	readsLike(t, object, data)
	_, err := storage.ReadAll(t.Context(), path, 999)
	wantFailure(t, err, fault.InvalidPipeline, "limit of 999")
	must(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
	_, err = object.ReadAt(t.Context(), make([]byte, 1), 0)
	wantFailure(t, err, fault.SourceUnavailable, "has changed")
}

func TestReadsSurviveFaults(t *testing.T) {
	t.Setenv("STOKER_REMOTE_TIMEOUT", "500ms")
	data := noise(0, 9<<20)
	faults := []storagetest.Fault{storagetest.Busy, storagetest.Cut, storagetest.Stall, storagetest.Drop, storagetest.Hang, storagetest.Cut}
	handler, applied := storagetest.Every(3, content(`"1"`, data), faults...)
	location := serve(t, handler)
	readsLike(t, open(t, location), data)
	for range 3 {
		whole, err := storage.ReadAll(t.Context(), location, int64(len(data)))
		if must(t, err); !bytes.Equal(whole, data) {
			t.Error("the whole object differs")
		}
	}
	if applied.Load() < int64(len(faults)) {
		t.Errorf("only %d faults were applied", applied.Load())
	}
	readsLike(t, open(t, serve(t, content(`"1"`, nil))), nil)
}

func TestLastingFaults(t *testing.T) {
	t.Setenv("STOKER_REMOTE_RETRIES", "1")
	for _, c := range []struct {
		text, timeout string
		fault         storagetest.Fault
		requests      int64
	}{
		{"503 Service Unavailable (SlowDown); gave up after attempt 2", "", storagetest.Busy, 2},
		{"EOF", "", storagetest.Drop, 2},
		{"unexpected EOF", "", storagetest.Cut, 2},
		{"stopped answering for 300ms; gave up after attempt 2", "300ms", storagetest.Hang, 2},
		{"stopped answering for 300ms; gave up after attempt 2", "300ms", storagetest.Stall, 2},
		{"403 Forbidden (InvalidAccessKeyId)", "", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			http.Error(w, "<Code>InvalidAccessKeyId</Code><AWSAccessKeyId>SECRET</AWSAccessKeyId>", http.StatusForbidden)
		}, 1},
		{"Location header", "", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Location", "/%zz?signature=SECRET")
			w.WriteHeader(http.StatusFound)
		}, 2},
	} {
		t.Setenv("STOKER_REMOTE_TIMEOUT", c.timeout)
		handler, requests := storagetest.Every(1, content(`"1"`, noise(0, 100)), c.fault)
		_, err := storage.ReadAll(t.Context(), serve(t, handler), 100)
		// On a busy machine a request can time out before it arrives.
		if wantFailure(t, err, fault.SourceUnavailable, c.text); c.timeout == "" && requests.Load() != c.requests {
			t.Errorf("%s: %d requests, want %d", c.text, requests.Load(), c.requests)
		}
	}
}

func TestCancellingEndsARead(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := storage.ReadAll(ctx, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cancel()
		storagetest.Hang(w, r, nil)
	})), 1)
	wantFailure(t, err, fault.Interrupted, "canceled")
}

func TestPlainServer(t *testing.T) {
	data := noise(0, 10_000)
	location := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Range") != "" {
			w.Header().Set("Content-Length", "10000")
		}
		_, _ = w.Write(data)
	}))
	_, err := open(t, location).ReadAt(t.Context(), make([]byte, 1), 1)
	wantFailure(t, err, fault.SourceUnavailable, "does not answer range requests")
	_, err = storage.ReadAll(t.Context(), location, 9999)
	wantFailure(t, err, fault.InvalidPipeline, "limit of 9999")

	whole, stamp, err := storage.Download(t.Context(), location, 0, 10_000, nil)
	if must(t, err); !bytes.Equal(whole, data) {
		t.Error("the object differs")
	}
	data[0]++ // with no version to go by, the bytes tell
	_, _, err = storage.Download(t.Context(), location, stamp, 10_000, nil)
	wantFailure(t, err, fault.SourceUnavailable, "has changed")
}

func TestRedirectsCarryTheRangeAndNoSecret(t *testing.T) {
	data := noise(0, 1000)
	target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Referer() != "" {
			t.Errorf("the next host learnt %s", r.Referer())
		}
		content(`"1"`, data)(w, r)
	}))
	defer target.Close()
	readsLike(t, open(t, serve(t, http.RedirectHandler(target.URL, http.StatusFound))), data)
}

func TestWrongSettings(t *testing.T) {
	location := serve(t, content(`"1"`, nil))
	t.Setenv("STOKER_REMOTE_CACHE", t.TempDir())
	for _, name := range []string{"STOKER_REMOTE_CACHE_SIZE", "STOKER_REMOTE_RETRIES", "STOKER_REMOTE_TIMEOUT"} {
		t.Setenv(name, "-1")
		_, err := storage.ReadAll(t.Context(), location, 1)
		wantFailure(t, err, fault.InvalidPipeline, name)
	}
}
