package s3

import (
	"crypto/tls"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// No request is sent here: the addresses are only spelt.
func TestAddresses(t *testing.T) {
	profiles := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(profiles, []byte(`
[profile plain]
region = eu-west-1
[profile general]
endpoint_url = http://127.0.0.1:1
[profile specific]
endpoint_url = http://127.0.0.1:1
services = local
[services local]
s3 =
  endpoint_url = http://127.0.0.1:2
`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ settings, bucket, want string }{
		{"", "b", "https://b.s3.us-east-1.amazonaws.com"},
		{"AWS_PROFILE=plain", "b.c", "https://s3.eu-west-1.amazonaws.com/b.c"},
		{"AWS_REGION=cn-north-1", "b", "https://b.s3.cn-north-1.amazonaws.com.cn"},
		{"AWS_PROFILE=general", "b", "http://127.0.0.1:1/b"},
		{"AWS_PROFILE=general AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=true", "b", "https://b.s3.us-east-1.amazonaws.com"},
		{"AWS_PROFILE=specific", "b", "http://127.0.0.1:2/b"},
		{"AWS_PROFILE=specific AWS_ENDPOINT_URL=http://127.0.0.1:3/s3/", "b", "http://127.0.0.1:3/s3/b"},
		{"AWS_ENDPOINT_URL=http://127.0.0.1:3 AWS_ENDPOINT_URL_S3=http://127.0.0.1:4", "b", "http://127.0.0.1:4/b"},
		{"AWS_ENDPOINT_URL=http://localhost STOKER_S3_VIRTUAL_HOSTS=1", "b", "http://b.localhost"},
		{"AWS_ENDPOINT_URL=localhost:9000", "b", ""},
		{"AWS_PROFILE=missing", "b", ""},
	} {
		t.Run(c.settings, func(t *testing.T) {
			for _, setting := range strings.Fields("AWS_ENDPOINT_URL= " + c.settings) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, value)
			}
			t.Setenv("AWS_CONFIG_FILE", profiles)
			client, err := newClient()
			if (err != nil) != (c.want == "") {
				t.Fatalf("got the error %v", err)
			}
			if err != nil {
				return
			}
			got := client.address(client.region, c.bucket, "a b/c+d", url.Values{"e": {"f g"}}).String()
			if want := c.want + "/a%20b/c%2Bd?e=f%20g"; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestAnonymousOverTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the request is signed")
		}
	}))
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	defer server.Close()
	bundle := filepath.Join(t.TempDir(), "bundle.pem")
	if err := os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_ENDPOINT_URL", server.URL)
	t.Setenv("AWS_CA_BUNDLE", bundle)
	t.Setenv("STOKER_S3_ANONYMOUS", "1")
	if err := getOnce(t); err != nil {
		t.Error(err)
	}
}

func TestABrokenCredentialProcessIsNotQuoted(t *testing.T) {
	profiles := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(profiles, []byte("[profile broken]\ncredential_process = echo SECRET\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_CONFIG_FILE", profiles)
	t.Setenv("AWS_PROFILE", "broken")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	if err := getOnce(t); err == nil || !strings.Contains(err.Error(), "no usable AWS credentials") || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("got %v", err)
	}
}

func getOnce(t *testing.T) error {
	client, err := newClient()
	if err != nil {
		return err
	}
	response, err := client.get(t.Context(), "bucket", "key", nil, nil)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
