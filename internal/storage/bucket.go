package storage

import (
	"context"
	"encoding/xml"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/stoker-ml/stoker/internal/fault"
)

// SendToS3 signs and sends one GET. Package s3 sets it, so that only programs that want the SDK link it.
var SendToS3 func(ctx context.Context, bucket, key string, query url.Values, header http.Header) (*http.Response, error)

// maxPageSize is several times what a page of 1,000 keys of 1,024 escaped bytes takes.
const maxPageSize = 16 << 20

func splitBucket(location string) (bucket, key string) {
	bucket, key, _ = strings.Cut(location[len("s3://"):], "/")
	return bucket, key
}

func (r request) sendToS3(ctx context.Context) (*http.Response, error) {
	bucket, key := splitBucket(r.location)
	switch {
	case SendToS3 == nil:
		return nil, fault.Errorf(fault.InvalidPipeline, `to read %s, this program must import _ "github.com/stoker-ml/stoker/s3"`, Redact(r.location))
	case bucket == "" || Redact(r.location) != r.location:
		return nil, fault.Errorf(fault.InvalidPipeline, "%s must have the form s3://bucket/key; credentials belong in the AWS settings", Redact(r.location))
	case r.query != nil: // a listing, whose prefix is in the query
		key = ""
	case key == "":
		return nil, fault.Errorf(fault.InvalidPipeline, "%s is a bucket, not an object", r.location)
	}
	return SendToS3(ctx, bucket, key, r.query, r.header)
}

// page is an answer to ListObjectsV2.
type page struct {
	XMLName  xml.Name `xml:"ListBucketResult"`
	Contents []struct {
		Key, ETag string
		Size      int64
	}
	CommonPrefixes        []struct{ Prefix string }
	IsTruncated           bool
	NextContinuationToken string
	EncodingType          string
}

// List yields the objects whose s3:// location starts with prefix, a page at a time. Unless deep,
// it stops at the next slash, and yields each folder there as an entry whose location ends with it.
func List(ctx context.Context, prefix string, deep bool) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for token := ""; ; {
			entries, next, err := listPage(ctx, prefix, deep, token)
			if err != nil {
				yield(Entry{}, err)
				return
			}
			for _, entry := range entries {
				if !yield(entry, nil) {
					return
				}
			}
			if token = next; token == "" {
				return
			}
		}
	}
}

func listPage(ctx context.Context, prefix string, deep bool, token string) (entries []Entry, next string, err error) {
	s, err := readSettings()
	if err != nil {
		return nil, "", err
	}
	bucket, keyPrefix := splitBucket(prefix)
	query := url.Values{"list-type": {"2"}, "encoding-type": {"url"}, "prefix": {keyPrefix}}
	if !deep {
		query.Set("delimiter", "/")
	}
	if token != "" {
		query.Set("continuation-token", token)
	}
	var p page
	err = s.transfer(ctx, request{location: prefix, query: query}, func(response *http.Response) error {
		body, err := io.ReadAll(io.LimitReader(response.Body, maxPageSize))
		if err != nil {
			return err
		}
		if p = (page{}); xml.Unmarshal(body, &p) != nil || p.IsTruncated && (p.NextContinuationToken == "" || p.NextContinuationToken == token) {
			return errors.New("the answer is not an S3 listing")
		}
		return nil
	})
	locate := func(key string) string {
		if plain, err := url.QueryUnescape(key); p.EncodingType == "url" && err == nil {
			key = plain
		}
		return prefix[:len("s3://")] + bucket + "/" + key
	}
	for _, object := range p.Contents {
		entries = append(entries, Entry{Location: locate(object.Key), Size: object.Size, Version: plainTag(object.ETag)})
	}
	for _, folder := range p.CommonPrefixes {
		entries = append(entries, Entry{Location: locate(folder.Prefix)})
	}
	if p.IsTruncated {
		next = p.NextContinuationToken
	}
	return entries, next, err
}

// matchObjects lists what starts with the pattern's fixed part, and keeps the matches.
func matchObjects(ctx context.Context, pattern string) (entries []Entry, err error) {
	if _, err := path.Match(pattern, ""); err != nil {
		return nil, fault.Errorf(fault.InvalidPipeline, "%s: %w", Redact(pattern), err)
	}
	fixed := strings.IndexAny(pattern, wildcards)
	if bucket, _ := splitBucket(pattern); strings.ContainsAny(bucket, wildcards) || Redact(pattern) != pattern {
		return nil, fault.Errorf(fault.InvalidPipeline, "%s must have the form s3://bucket/pattern, with no credentials", Redact(pattern))
	}
	for entry, err := range List(ctx, pattern[:fixed], strings.Contains(pattern[fixed:], "/")) {
		if err != nil {
			return nil, err
		}
		matches, _ := path.Match(pattern, entry.Location)
		if matches && !strings.HasSuffix(entry.Location, "/") && !hides(path.Base(pattern), path.Base(entry.Location)) {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { // folder by folder, as files are
		return slices.Compare(strings.Split(a.Location, "/"), strings.Split(b.Location, "/"))
	})
	return entries, nil
}
