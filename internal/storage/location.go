package storage

import (
	"regexp"
	"strings"
)

var (
	remotePrefix = regexp.MustCompile(`^(?i:s3|https?)://`)
	userInfo     = regexp.MustCompile(`^([^/]*//)[^/?#]*@`)
)

// IsRemote reports whether a location is an s3://, http:// or https:// URL.
func IsRemote(location string) bool {
	return strings.Contains(location[:min(len(location), len("https://"))], "://") && remotePrefix.MatchString(location)
}

// Redact removes a URL's user, password and query, so that it is safe in logs, keys and errors.
func Redact(location string) string {
	if !IsRemote(location) {
		return location
	}
	if strings.Contains(location, "@") {
		location = userInfo.ReplaceAllString(location, "$1")
	}
	if end := strings.IndexAny(location, "?#"); end >= 0 && !isS3(location) {
		return location[:end]
	}
	return location
}

// isS3 tells apart the remote locations whose path is a literal key, with no query and no escapes.
func isS3(location string) bool { return strings.EqualFold(location[:2], "s3") }
