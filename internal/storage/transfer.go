package storage

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/stoker-ml/stoker/internal/fault"
)

const (
	// maxTransfers bounds the requests that a process has under way, and so its connections to a host.
	maxTransfers = 512
	maxRedirects = 10
	firstPause   = 100 * time.Millisecond
	longestPause = 10 * time.Second
)

var (
	transfers = semaphore.NewWeighted(maxTransfers)
	webClient = &http.Client{Transport: NewTransport(), CheckRedirect: checkRedirect}

	errStalled = errors.New("the server stopped answering")

	errorCode = regexp.MustCompile(`<Code>(\w{1,64})</Code>`)
)

// NewTransport makes a transport for many parallel downloads. It speaks HTTP/1.1, since HTTP/2
// would put them all on one connection, whose speed object stores limit.
func NewTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: time.Minute}).DialContext,
		TLSHandshakeTimeout: time.Minute,
		MaxIdleConnsPerHost: maxTransfers,
		MaxIdleConns:        maxTransfers,
		IdleConnTimeout:     90 * time.Second,
		DisableCompression:  true,
	}
}

func checkRedirect(request *http.Request, earlier []*http.Request) error {
	request.Header.Del("Referer") // it would show a signed query to the next host
	if len(earlier) >= maxRedirects {
		return Permanent(errors.New("too many redirects"))
	}
	return nil
}

type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// Permanent marks an error that trying again cannot mend.
func Permanent(err error) error { return permanent{err} }

// request is a GET of a remote location.
type request struct {
	location string
	query    url.Values // for S3 alone
	header   http.Header
	// expected lists the statuses besides 200 and 206 that are no failure.
	expected []int
}

// transfer sends a request until receive accepts the response. It fails with a fault.Error.
func (s settings) transfer(ctx context.Context, r request, receive func(*http.Response) error) error {
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, min(2*pause, longestPause) {
		err := s.attempt(ctx, r, receive)
		if _, classified := errors.AsType[*fault.Error](err); err == nil || classified {
			return err
		}
		if ctx.Err() != nil {
			return fault.Interruption(ctx)
		}
		if !transient(err) {
			return fault.Errorf(fault.SourceUnavailable, "cannot read %s: %w", Redact(r.location), err)
		}
		if attempt > s.retries { // not wrapped: a broken connection must not pass for io.EOF or a cancelled run
			return fault.Errorf(fault.SourceUnavailable, "cannot read %s: %s; gave up after attempt %d", Redact(r.location), err.Error(), attempt)
		}
		wait := pause/2 + rand.N(pause/2)
		if refusal, refused := errors.AsType[*statusError](err); refused {
			wait = max(wait, min(refusal.retryAfter, longestPause))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return fault.Interruption(ctx)
		}
	}
}

func transient(err error) bool {
	if refusal, refused := errors.AsType[*statusError](err); refused {
		return refusal.status >= 500 || refusal.status == http.StatusTooManyRequests || refusal.status == http.StatusRequestTimeout ||
			refusal.code == "RequestTimeout" || refusal.code == "ExpiredToken"
	}
	_, marked := errors.AsType[permanent](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !marked && !untrusted && !errors.Is(err, http.ErrSchemeMismatch)
}

func (s settings) attempt(ctx context.Context, r request, receive func(*http.Response) error) error {
	if err := transfers.Acquire(ctx, 1); err != nil {
		return err
	}
	defer transfers.Release(1)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watchdog := time.AfterFunc(s.timeout, cancel)
	defer watchdog.Stop()

	response, err := r.send(ctx)
	if err == nil {
		defer response.Body.Close()
		response.Body = watchedBody{response.Body, watchdog, s.timeout}
		if status := response.StatusCode; status != http.StatusOK && status != http.StatusPartialContent && !slices.Contains(r.expected, status) {
			return refusalOf(response)
		}
		err = receive(response)
	}
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w for %v", errStalled, s.timeout)
	}
	if wrapper, wrapped := errors.AsType[*url.Error](err); wrapped { // which spells out the URL
		if err = wrapper.Err; Mask(err.Error()) != err.Error() { // a redirect that cannot be followed is quoted
			return errors.New(Mask(err.Error()))
		}
	}
	return err
}

func (r request) send(ctx context.Context) (*http.Response, error) {
	if IsS3(r.location) {
		return r.sendToS3(ctx)
	}
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, r.location, nil)
	if err != nil || get.URL.Host == "" {
		return nil, fault.Errorf(fault.InvalidPipeline, "%q is not a valid URL", Redact(r.location))
	}
	get.Header = r.header.Clone()
	return webClient.Do(get)
}

// watchedBody makes the timeout apply to silence, so that a large read on a slow link can finish.
type watchedBody struct {
	io.ReadCloser
	watchdog *time.Timer
	timeout  time.Duration
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.watchdog.Reset(b.timeout)
	return b.ReadCloser.Read(p)
}

// statusError keeps only the code of a server's explanation, since S3 repeats the access key in the rest.
type statusError struct {
	status     int
	code       string
	retryAfter time.Duration
}

func refusalOf(response *http.Response) error {
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	refusal := &statusError{status: response.StatusCode, retryAfter: time.Duration(seconds) * time.Second}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 16<<10))
	if match := errorCode.FindSubmatch(body); match != nil {
		refusal.code = string(match[1])
	}
	return refusal
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("the server answered %d %s", e.status, http.StatusText(e.status))
	if e.code != "" {
		text += " (" + e.code + ")"
	}
	return text
}

func (e *statusError) Is(target error) bool {
	return target == fs.ErrNotExist && (e.status == http.StatusNotFound || e.status == http.StatusGone) && e.code != "NoSuchBucket"
}
