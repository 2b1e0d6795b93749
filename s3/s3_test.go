package s3_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stoker-ml/stoker/engine"
	"github.com/stoker-ml/stoker/internal/storage"
	"github.com/stoker-ml/stoker/internal/storage/storagetest"
	_ "github.com/stoker-ml/stoker/s3"
)

const folderSource = "op: image_folder, root: 'ROOT', shuffle: true"

// awkwardImages has names that need escaping, that sort differently as keys and as folders, and that are to be ignored.
func awkwardImages(t *testing.T) (files tree, count int) {
	images := readTree(t, "../testdata/images/circle")
	files = tree{}
	names := []string{
		"a/1.jpg", "a/z.JPG", "a/b/2.jpg", "a/b-c/3.jpg", "a/b/c/4.jpg", "a-b/5.jpg", "a b/6+7 =&.jpg",
		"é/ü%20#?.jpg", "é/[1]*.jpg", "10/8.jpg", "9/~9;,@.jpg",
	}
	for i, name := range names {
		files[name] = images[fmt.Sprintf("%02d.jpg", i)]
	}
	for _, name := range []string{"a/._1.jpg", "a/.cache/1.jpg", "a/README", "__MACOSX/a/1.jpg", ".git/1.jpg", "empty/notes.txt", "stray.jpg"} {
		files[name] = []byte("not an image")
	}
	return files, len(names)
}

func unreliable(t *testing.T, s server) {
	t.Setenv("STOKER_REMOTE_TIMEOUT", "1s")
	t.Setenv("STOKER_REMOTE_RETRIES", "20")
	faults := []storagetest.Fault{storagetest.Busy, storagetest.Cut, storagetest.Drop}
	handler, applied := storagetest.Every(4, storagetest.Delayed(5*time.Millisecond, s), faults...)
	answerWith(handler)
	t.Cleanup(func() {
		if answerWith(s); applied.Load() < int64(len(faults)) {
			t.Errorf("only %d faults were applied", applied.Load())
		}
	})
}

func TestSeaweed(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	s := startSeaweed(t)
	answerWith(s)
	images, count := awkwardImages(t)
	local, remote := images.publish(t, s, "my images")

	t.Run("folder", func(t *testing.T) {
		sameAsLocal(t, folderSource, local, remote, count)
		sameAsLocal(t, "op: image_folder, root: 'ROOT/'", local, remote, count)
		sameAsLocal(t, "op: image_folder, root: 'ROOT/é'", local, remote, 2)
	})
	t.Run("folder through faults", func(t *testing.T) {
		unreliable(t, s)
		sameAsLocal(t, folderSource, local, remote, count)
	})
	t.Run("shards through faults", func(t *testing.T) {
		photos := readTree(t, "../testdata/images/circle")
		local, remote := photos.shards(t, 3).publish(t, s, "shards")
		unreliable(t, s)
		const source = "op: webdataset, files: 'ROOT/%s.tar', fields: {data: jpg, label: cls}"
		sameAsLocal(t, fmt.Sprintf(source, "*"), local, remote, len(photos))
		sameAsLocal(t, fmt.Sprintf(source, "{000..002}"), local, remote, len(photos))
	})
	t.Run("other sources through faults", func(t *testing.T) {
		local, remote := otherSources(t).publish(t, s, "other")
		unreliable(t, s)
		compareOtherSources(t, local, remote)
	})
	t.Run("list in the bucket", func(t *testing.T) {
		list := []byte("a/1.jpg 3\né/ü%20#?.jpg 4\n")
		s.put(t, "my images/list.txt", list)
		must(t, os.WriteFile(filepath.Join(local, "list.txt"), list, 0o666))
		sameAsLocal(t, "op: file_list, files: 'ROOT/list.txt'", local, remote, 2)
		_, err := run(t, "op: file_list, files: 's3://data/my images/list.txt', root: 's3://data/nothing'")
		wantFailure(t, err, "source_unavailable", "nothing under s3://data/nothing")
	})
	t.Run("pages", func(t *testing.T) {
		const count = 1005
		for i := range count {
			s.put(t, fmt.Sprintf("many/%04d", i), nil)
		}
		entries, err := storage.Expand(t.Context(), []string{"s3://data/many/*"})
		must(t, err)
		if len(entries) != count || entries[count-1].Location != "s3://data/many/1004" {
			t.Errorf("listed %d objects, up to %v", len(entries), entries[len(entries)-1])
		}
	})
	t.Run("signed URLs", func(t *testing.T) {
		list := filepath.Join(t.TempDir(), "list.txt")
		must(t, os.WriteFile(list, fmt.Appendf(nil, "%s 0\n%s 1\n%s 2\n",
			presign(t, "my images/a/1.jpg"), presign(t, "my images/missing.jpg"), presign(t, "my images/a b/6+7 =&.jpg")), 0o666))
		source := fmt.Sprintf("op: file_list, files: '%s'", list)
		var log bytes.Buffer
		samples, err := run(t, source, engine.Setting("on_error", "skip"), engine.Logger(slog.New(slog.NewTextHandler(&log, nil))))
		must(t, err)
		_, err = run(t, source)
		wantFailure(t, err, "bad_sample", "404")
		if len(samples) != 3 || !strings.HasPrefix(samples[0], endpoint+"/data/my%20images/a/1.jpg 0 ") || !strings.Contains(log.String(), "missing.jpg") {
			t.Errorf("got %q, and the log %s", samples, &log)
		}
		if shown := fmt.Sprint(samples, &log, err); strings.Contains(shown, "X-Amz") || strings.Contains(shown, accessKey) {
			t.Errorf("a signature shows in %s", shown)
		}
	})
	t.Run("wrong places", func(t *testing.T) {
		_, err := run(t, "op: image_folder, root: 's3://data/nothing'")
		wantFailure(t, err, "source_unavailable", "no images under s3://data/nothing")
		_, err = run(t, "op: image_folder, root: 's3://nothing/images'")
		wantFailure(t, err, "source_unavailable", "NoSuchBucket")
		_, err = storage.ReadAll(t.Context(), endpoint+"/data/ready", 1<<20)
		wantFailure(t, err, "source_unavailable", "403 Forbidden (AccessDenied)")
	})
	t.Run("changed object", func(t *testing.T) {
		s.put(t, "changing", []byte("before"))
		entries, err := storage.Expand(t.Context(), []string{"s3://data/changing", "s3://data/chang*", presign(t, "changing")})
		must(t, err)
		s.put(t, "changing", []byte("after!"))
		for _, entry := range entries {
			object, err := storage.Open(t.Context(), entry)
			must(t, err)
			_, err = object.ReadAt(t.Context(), make([]byte, 2), 1)
			wantFailure(t, err, "source_unavailable", "changing has changed")
		}
	})
}

func TestPagedFolderAndPatterns(t *testing.T) {
	s := newMemoryServer(2)
	answerWith(s)
	images, count := awkwardImages(t)
	local, remote := images.publish(t, s, "images")
	sameAsLocal(t, folderSource, local, remote, count)

	for _, pattern := range []string{"/a/*.jpg", "/[a0-9]*/*.jpg", "/a/*/?.jpg", "/{9..10}/*", "/a/1.jpg"} {
		var found [2][]string
		for i, root := range []string{local, remote} {
			entries, err := storage.Expand(t.Context(), []string{root + pattern})
			must(t, err)
			for _, entry := range entries {
				found[i] = append(found[i], fmt.Sprint(strings.TrimPrefix(entry.Location, root), " ", entry.Size))
			}
		}
		if !slices.Equal(found[0], found[1]) {
			t.Errorf("%s matches %q in a folder and %q in a bucket", pattern, found[0], found[1])
		}
	}
}

func TestTroubleIsNeverSkipped(t *testing.T) {
	t.Setenv("STOKER_REMOTE_RETRIES", "1")
	images, _ := awkwardImages(t)
	// Each case has a folder of its own, so that a late request of the one before cannot spoil it before it is listed.
	folder := "images"
	for want, spoil := range map[string]func(*memoryServer, string) http.Handler{
		"503 Service Unavailable (SlowDown)": func(s *memoryServer, _ string) http.Handler {
			busy, _ := storagetest.Every(1, s, storagetest.Busy)
			return busy
		},
		"a/1.jpg has changed": func(s *memoryServer, folder string) http.Handler {
			s.put(t, folder+"/a/1.jpg", images["a/z.JPG"])
			return s
		},
		"a/z.JPG has changed": func(s *memoryServer, folder string) http.Handler {
			delete(s.objects, folder+"/a/z.JPG")
			return s
		},
	} {
		folder += "x"
		s, folder := newMemoryServer(1000), folder
		_, remote := images.publish(t, s, folder)
		spoilt := sync.OnceValue(func() http.Handler { return spoil(s, folder) })
		answerWith(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Has("list-type") || !strings.Contains(r.URL.Path, "/"+folder+"/") {
				s.ServeHTTP(w, r)
			} else {
				spoilt().ServeHTTP(w, r)
			}
		}))
		_, err := run(t, strings.ReplaceAll(folderSource, "ROOT", remote), engine.Setting("on_error", "skip"))
		wantFailure(t, err, "source_unavailable", want)
	}
}

func TestDownloadsDoNotWaitForWorkers(t *testing.T) {
	t.Setenv("STOKER_REMOTE_RETRIES", "0")
	s := newMemoryServer(1000)
	images, count := awkwardImages(t)
	_, remote := images.publish(t, s, "images")
	var asked atomic.Int64
	allAsked := make(chan struct{})
	answerWith(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !r.URL.Query().Has("list-type") {
			if asked.Add(1) == int64(count) {
				close(allAsked)
			}
			select {
			case <-allAsked:
			case <-r.Context().Done():
			}
		}
		s.ServeHTTP(w, r)
	}))
	_, err := run(t, strings.ReplaceAll(folderSource, "ROOT", remote), engine.Setting("workers", 1))
	must(t, err)
}

func TestCachedFolderNeedsOnlyTheListing(t *testing.T) {
	t.Setenv("STOKER_REMOTE_CACHE", t.TempDir())
	s := newMemoryServer(1000)
	answerWith(s)
	images, count := awkwardImages(t)
	local, remote := images.publish(t, s, "images")
	sameAsLocal(t, folderSource, local, remote, count)

	images["a/1.jpg"] = images["a/z.JPG"]
	local, _ = images.publish(t, s, "images")
	answerWith(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("list-type") || r.URL.Path == "/data/images/a/1.jpg" {
			s.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	sameAsLocal(t, folderSource, local, remote, count)
}

func TestBucketInAnotherRegion(t *testing.T) {
	var misdirected atomic.Int64
	answerWith(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-west-3/s3/") {
			misdirected.Add(1)
			w.Header().Set("X-Amz-Bucket-Region", "eu-west-3")
			w.WriteHeader(http.StatusMovedPermanently)
		}
	}))
	for range 2 {
		_, err := storage.ReadAll(t.Context(), "s3://elsewhere/key", 1)
		must(t, err)
	}
	if misdirected.Load() > 1 {
		t.Errorf("%d requests went to the wrong region", misdirected.Load())
	}
}

func TestCredentialsInAPathAreRefusedUnseen(t *testing.T) {
	_, err := run(t, "op: image_folder, root: 's3://"+accessKey+":"+secretKey+"@data/images'")
	wantFailure(t, err, "invalid_pipeline", "s3://data/images/ must have the form")
}

func TestOnlyThisPackageLinksTheSDK(t *testing.T) {
	for program, want := range map[string]bool{"../engine": false, "../cmd/stoker": true} {
		linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", program).Output()
		must(t, err)
		if bytes.Contains(linked, []byte("github.com/aws/")) != want {
			t.Errorf("%s links the SDK: %v, want %v", program, !want, want)
		}
	}
}
