package s3_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	stdlog "log"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/encoding/httpbinding"
	"github.com/zeebo/xxh3"

	"github.com/stoker-ml/stoker/internal/storage"
	"github.com/stoker-ml/stoker/internal/testenv"
)

const (
	accessKey = "TESTACCESSKEY"
	secretKey = "test/secret/key"
	bucket    = "data"
)

var (
	// endpoint is the one address that this process knows S3 by. Each test chooses what answers there.
	endpoint string
	behind   atomic.Pointer[http.Handler]
)

func TestMain(m *testing.M) {
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*behind.Load()).ServeHTTP(w, r) }))
	endpoint = front.URL
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") || strings.HasPrefix(name, "STOKER_REMOTE_") || strings.HasPrefix(name, "STOKER_S3_") {
			os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": accessKey, "AWS_SECRET_ACCESS_KEY": secretKey,
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		os.Setenv(name, value)
	}
	m.Run()
}

func answerWith(handler http.Handler) { behind.Store(&handler) }

// server holds one bucket.
type server interface {
	http.Handler
	put(t testing.TB, key string, data []byte)
}

// memoryServer answers just what Stoker asks of S3, at little cost, and checks no signature.
type memoryServer struct {
	mutex    sync.RWMutex
	objects  map[string]memoryObject
	pageSize int
}

type memoryObject struct {
	Key, ETag string
	Size      int
	data      []byte
}

func newMemoryServer(pageSize int) *memoryServer {
	return &memoryServer{objects: map[string]memoryObject{}, pageSize: pageSize}
}

func (s *memoryServer) put(_ testing.TB, key string, data []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.objects[key] = memoryObject{key, fmt.Sprintf(`"%x"`, xxh3.Hash(data)), len(data), data}
}

func (s *memoryServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	if r.URL.Path == "/"+bucket {
		s.list(w, r.URL.Query())
		return
	}
	object, found := s.objects[strings.TrimPrefix(r.URL.Path, "/"+bucket+"/")]
	if !found {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Etag", object.ETag)
	w.Header().Set("Content-Type", "application/octet-stream")
	status, first, last := http.StatusOK, 0, object.Size-1
	if wanted := r.Header.Get("Range"); wanted != "" {
		_, _ = fmt.Sscanf(wanted, "bytes=%d-%d", &first, &last)
		status, last = http.StatusPartialContent, min(last, object.Size-1)
		w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", first, last, object.Size))
	}
	w.Header().Set("Content-Length", strconv.Itoa(last+1-first))
	w.WriteHeader(status)
	_, _ = w.Write(object.data[first : last+1])
}

func (s *memoryServer) list(w http.ResponseWriter, query url.Values) {
	type folder struct{ Prefix string }
	var page struct {
		XMLName               xml.Name `xml:"ListBucketResult"`
		Contents              []memoryObject
		CommonPrefixes        []folder
		IsTruncated           bool
		NextContinuationToken string
		EncodingType          string
	}
	prefix, names := query.Get("prefix"), map[string]bool{}
	for key := range s.objects {
		rest, under := strings.CutPrefix(key, prefix)
		if name, _, nested := strings.Cut(rest, "/"); under && nested && query.Has("delimiter") {
			key = prefix + name + "/"
		}
		if under && key > query.Get("continuation-token") {
			names[key] = true
		}
	}
	sorted := slices.Sorted(maps.Keys(names))
	page.IsTruncated, page.EncodingType = len(sorted) > s.pageSize, "url"
	for _, name := range sorted[:min(len(sorted), s.pageSize)] {
		if object, found := s.objects[name]; found {
			object.Key = url.QueryEscape(name)
			page.Contents = append(page.Contents, object)
		} else {
			page.CommonPrefixes = append(page.CommonPrefixes, folder{url.QueryEscape(name)})
		}
		page.NextContinuationToken = name
	}
	_ = xml.NewEncoder(w).Encode(page)
}

// seaweed is a proxy to a SeaweedFS process, which checks signatures.
type seaweed struct {
	*httputil.ReverseProxy
	address string
}

func startSeaweed(t testing.TB) seaweed {
	folder := t.TempDir()
	identities := fmt.Sprintf(`{"identities": [{"name": "test", "actions": ["Admin"], "credentials": [{"accessKey": %q, "secretKey": %q}]}]}`, accessKey, secretKey)
	must(t, os.WriteFile(filepath.Join(folder, "s3.json"), []byte(identities), 0o600))
	args := []string{
		"-logtostderr", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.raftHashicorp",
		"-master.volumeSizeLimitMB=4096", "-volume.max=16", "-volume.minFreeSpace=0", "-filer.localSocket=filer.sock",
		"-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock",
	}
	services := []string{"s3.port", "s3.port.grpc", "master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc"}
	ports := freePorts(t, len(services))
	for i, service := range services {
		args = append(args, fmt.Sprintf("-%s=%d", service, ports[i]))
	}
	var log bytes.Buffer
	weed := exec.CommandContext(t.Context(), testenv.Tool(t, "seaweed", "bin", "weed"), args...)
	weed.Dir, weed.Stderr = folder, &log
	weed.Env = []string{"HOME=" + folder, "TMPDIR=" + folder, "AWS_EC2_METADATA_DISABLED=true", "WEED_MASTER_VOLUME_GROWTH_COPY_1=1"}
	must(t, weed.Start())
	t.Cleanup(func() {
		if _ = weed.Wait(); t.Failed() {
			t.Logf("SeaweedFS said:\n%s", log.Bytes()[max(0, log.Len()-2000):])
		}
		for i, service := range services { // it also listens on these, wherever TMPDIR points
			if name, isGRPC := strings.CutSuffix(service, ".port.grpc"); isGRPC {
				os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", name, ports[i]))
			}
		}
	})

	s := seaweed{address: fmt.Sprintf("127.0.0.1:%d", ports[0])}
	s.ReverseProxy = &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", s.address },
		Transport: storage.NewTransport(), ErrorLog: stdlog.New(io.Discard, "", 0),
	}
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		// A new master takes one upload, and then none while it warms up. Short attempts avoid its long pauses.
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		_ = s.upload(ctx, "", nil) // the bucket, which an earlier round may have made
		err := cmp.Or(s.upload(ctx, "/ready", []byte("1")), s.upload(ctx, "/ready", []byte("2")))
		if cancel(); err == nil {
			return s
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// freePorts looks below the range that the system hands out, where no other test's connection takes them meanwhile.
func freePorts(t testing.TB, count int) (ports []int) {
	for port := 10_000 + rand.IntN(20_000); len(ports) < count; port++ {
		if port >= 1<<15 {
			t.Fatal("no port is free")
		}
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			listener.Close()
			ports = append(ports, port)
		}
	}
	return ports
}

func (s seaweed) put(t testing.TB, key string, data []byte) {
	must(t, s.upload(t.Context(), "/"+key, data))
}

func (s seaweed) upload(ctx context.Context, path string, data []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, "http://"+s.address+httpbinding.EscapePath("/"+bucket+path, false), bytes.NewReader(data))
	if err != nil {
		return err
	}
	request.Header.Set("X-Amz-Content-Sha256", "UNSIGNED-PAYLOAD")
	if err := signer.SignHTTP(ctx, credentials, request, "UNSIGNED-PAYLOAD", "s3", "us-east-1", time.Now()); err != nil {
		return err
	}
	response, err := s.Transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= 300 {
		return fmt.Errorf("PUT %s: %s", path, response.Status)
	}
	return nil
}

var (
	signer      = v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	credentials = aws.Credentials{AccessKeyID: accessKey, SecretAccessKey: secretKey}
)

// presign returns a URL that lets anyone read an object.
func presign(t testing.TB, key string) string {
	request, err := http.NewRequest(http.MethodGet, endpoint+httpbinding.EscapePath("/"+bucket+"/"+key, false)+"?X-Amz-Expires=600", nil)
	must(t, err)
	signed, _, err := signer.PresignHTTP(t.Context(), credentials, request, "UNSIGNED-PAYLOAD", "s3", "us-east-1", time.Now())
	must(t, err)
	return signed
}
