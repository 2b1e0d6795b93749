package storage

import (
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/stoker-ml/stoker/internal/fault"
)

// userInfo also matches a password that has an unescaped slash, as secret keys often do.
var userInfo = regexp.MustCompile(`^([^/]*//)(?:[^/?#]*@|[^/?#:\[]*:\d*[^\d/?#].*@)`)

// IsRemote reports whether a location is an s3://, http:// or https:// URL.
func IsRemote(location string) bool {
	return IsS3(location) || hasScheme(location, "http://") || hasScheme(location, "https://")
}

// IsS3 tells apart the remote locations that can be listed. Their path is a literal key, with no escapes.
func IsS3(location string) bool { return hasScheme(location, "s3://") }

func hasScheme(location, scheme string) bool {
	return len(location) >= len(scheme) && strings.EqualFold(location[:len(scheme)], scheme)
}

var anyScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z\d+.-]+://`)

// CheckScheme refuses a URL that would otherwise be taken for a missing local path.
func CheckScheme(location string) error {
	if scheme := anyScheme.FindString(location); scheme != "" && !IsRemote(location) {
		return fault.Errorf(fault.InvalidPipeline, "%s cannot be read; use a local path, s3://, http:// or https://", scheme)
	}
	return nil
}

// Redact removes a URL's user, password and query, so that it is safe in logs, keys and errors.
func Redact(location string) string {
	if !IsRemote(location) {
		return location
	}
	if strings.Contains(location, "@") {
		location = userInfo.ReplaceAllString(location, "$1")
	}
	location, _ = cutQuery(location)
	return location
}

var secretInText = regexp.MustCompile(`(://)([^\s"'/@]+|[^\s"'/:]+:\d*[^\s"'\d/][^\s"']*)(@)|(\?)([^\s"'=]*=[^\s"']*)`)

// Mask puts stars over the users, passwords and queries of the URLs in any text, such as a line that an error quotes.
// Columns stay where they are.
func Mask(text string) string {
	return secretInText.ReplaceAllStringFunc(text, func(match string) string {
		parts := secretInText.FindStringSubmatch(match)
		return parts[1] + parts[4] + strings.Repeat("*", utf8.RuneCountInString(parts[2]+parts[5])) + parts[3]
	})
}

func cutQuery(location string) (path, query string) {
	cut := strings.IndexAny(location, "?#")
	if IsS3(location) { // where # is a letter, and a bare ? a letter or a wildcard
		if cut = strings.Index(location, "?"); !strings.Contains(location[cut+1:], "X-Amz-") {
			cut = -1
		}
	}
	if cut < 0 {
		return location, ""
	}
	return location[:cut], location[cut:]
}

// Join locates a file by its path under a folder. A URL's query applies to everything under it.
func Join(folder, name string) string {
	if !IsRemote(folder) {
		return filepath.Join(folder, name)
	}
	if name = strings.TrimPrefix(name, "./"); !IsS3(folder) {
		name = (&url.URL{Path: name}).EscapedPath()
	}
	folder, query := cutQuery(folder)
	return strings.TrimSuffix(folder, "/") + "/" + name + query
}

// Dir is the folder that holds a location.
func Dir(location string) string {
	if !IsRemote(location) {
		return filepath.Dir(location)
	}
	path, query := cutQuery(location)
	if cut := strings.LastIndex(path, "/"); cut > strings.Index(path, "//")+1 {
		path = path[:cut]
	}
	return path + query
}
