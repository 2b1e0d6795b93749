// Package s3 lets pipelines read s3:// paths, from Amazon S3 or any compatible server. Import it for its side effect:
//
//	import _ "github.com/stoker-ml/stoker/s3"
//
// Credentials, region and endpoint come from the usual AWS variables and files, which are read on first use.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/storage"
)

// emptyPayload is the SHA-256 hash of no bytes, which is the body of a GET.
const emptyPayload = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

func init() {
	shared := sync.OnceValues(newClient)
	storage.SendToS3 = func(ctx context.Context, bucket, key string, query url.Values, header http.Header) (*http.Response, error) {
		c, err := shared()
		if err != nil {
			return nil, fault.Errorf(fault.InvalidPipeline, "the AWS settings are wrong: %w", err)
		}
		return c.get(ctx, bucket, key, query, header)
	}
}

// client leaves settings, credentials and signing to the SDK. Its S3 client would add only two kinds of GET,
// and is much slower to compile and to call.
type client struct {
	endpoint     *url.URL // nil for Amazon's own
	virtualHosts bool
	credentials  aws.CredentialsProvider // nil if requests are not signed
	signedIn     atomic.Bool
	region       string
	regions      sync.Map // of the buckets that turned out to be elsewhere
	signer       *v4.Signer
	transport    *http.Transport
}

func newClient() (*client, error) {
	ctx := context.Background()
	settings, err := config.LoadDefaultConfig(ctx, config.WithLogger(logging.Nop{}),
		config.WithCredentialsCacheOptions(func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute }))
	if err != nil {
		return nil, err
	}
	c := &client{
		region: cmp.Or(settings.Region, "us-east-1"), transport: storage.NewTransport(),
		signer: v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true }),
	}
	if withBundle, given := settings.HTTPClient.(*awshttp.BuildableClient); given {
		c.transport.TLSClientConfig = withBundle.GetTransport().TLSClientConfig
		c.transport.TLSClientConfig.NextProtos = nil
	}
	if c.virtualHosts, err = switchedOn("STOKER_S3_VIRTUAL_HOSTS"); err != nil {
		return nil, err
	}
	anonymous, err := switchedOn("STOKER_S3_ANONYMOUS")
	if err != nil {
		return nil, err
	}
	if !anonymous {
		c.credentials = settings.Credentials
	}
	c.endpoint, err = configuredEndpoint(ctx, settings)
	return c, err
}

func switchedOn(variable string) (bool, error) {
	on, err := strconv.ParseBool(cmp.Or(os.Getenv(variable), "0"))
	if err != nil {
		return false, fmt.Errorf("%s must be 1 or 0", variable)
	}
	return on, nil
}

func (c *client) get(ctx context.Context, bucket, key string, query url.Values, header http.Header) (*http.Response, error) {
	region := c.region
	if learnt, known := c.regions.Load(bucket); known {
		region = learnt.(string)
	}
	response, err := c.send(ctx, region, c.address(region, bucket, key, query), header)
	if err != nil || response.StatusCode < 300 {
		return response, err
	}
	actual := response.Header.Get("X-Amz-Bucket-Region")
	if actual == region || !hostLabel.MatchString(actual) {
		return response, nil
	}
	response.Body.Close()
	c.regions.Store(bucket, actual)
	return c.send(ctx, actual, c.address(actual, bucket, key, query), header)
}

func (c *client) send(ctx context.Context, region string, address *url.URL, header http.Header) (*http.Response, error) {
	request := (&http.Request{Method: http.MethodGet, URL: address, Header: http.Header{}}).WithContext(ctx)
	maps.Copy(request.Header, header)
	if c.credentials != nil {
		credentials, err := c.credentials.Retrieve(ctx)
		if err != nil {
			return nil, c.explain(err)
		}
		c.signedIn.Store(true)
		request.Header.Set("X-Amz-Content-Sha256", emptyPayload)
		if err := c.signer.SignHTTP(ctx, credentials, request, emptyPayload, "s3", region, time.Now()); err != nil {
			return nil, err
		}
	}
	return c.transport.RoundTrip(request)
}

// explain replaces the SDK's message, which can quote the output of a credential process.
// Renewing credentials is worth another attempt, and finding none at the start is not.
func (c *client) explain(err error) error {
	cause := ""
	if refusal, refused := errors.AsType[smithy.APIError](err); refused {
		cause = " (" + refusal.ErrorCode() + ")"
	}
	if c.signedIn.Load() {
		return fmt.Errorf("the AWS credentials could not be renewed%s", cause)
	}
	return storage.Permanent(fmt.Errorf("found no usable AWS credentials%s; check them with aws sts get-caller-identity, "+
		"or set STOKER_S3_ANONYMOUS=1 for a public bucket", cause))
}
