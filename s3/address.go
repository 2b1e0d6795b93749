package s3

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/encoding/httpbinding"
)

var hostLabel = regexp.MustCompile(`^[a-z0-9][a-z0-9-]*$`)

// configuredEndpoint follows the SDK's order: the variable for S3, the general one, the profile's services, the profile.
func configuredEndpoint(ctx context.Context, settings aws.Config) (*url.URL, error) {
	if ignored, _, err := config.GetIgnoreConfiguredEndpoints(ctx, settings.ConfigSources); ignored || err != nil {
		return nil, err
	}
	var ofService string
	for _, source := range settings.ConfigSources {
		if profile, isProfile := source.(config.SharedConfig); isProfile {
			ofService, _, _ = profile.GetServiceBaseEndpoint(ctx, "S3")
		}
	}
	text := cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), ofService, aws.ToString(settings.BaseEndpoint))
	if text == "" {
		return nil, nil
	}
	endpoint, err := url.Parse(text)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.Host == "" {
		return nil, errors.New("the endpoint must be a URL that starts with http:// or https://")
	}
	return endpoint, nil
}

// address locates an object, or with no key a bucket. The bucket goes in the host's name if that is wanted and possible.
func (c *client) address(region, bucket, key string, query url.Values) *url.URL {
	address := url.URL{Scheme: "https", Host: "s3." + region + ".amazonaws.com"}
	if c.endpoint != nil {
		address = url.URL{Scheme: c.endpoint.Scheme, Host: c.endpoint.Host, Path: strings.TrimSuffix(c.endpoint.Path, "/")}
	} else if strings.HasPrefix(region, "cn-") {
		address.Host += ".cn"
	}
	if (c.endpoint == nil || c.virtualHosts) && hostLabel.MatchString(bucket) {
		address.Host = bucket + "." + address.Host
	} else {
		address.Path += "/" + bucket
	}
	if key != "" || address.Path == "" {
		address.Path += "/" + key
	}
	address.RawPath = httpbinding.EscapePath(address.Path, false)
	address.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return &address
}
