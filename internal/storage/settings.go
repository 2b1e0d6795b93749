package storage

import (
	"cmp"
	"math"
	"os"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/stoker-ml/stoker/internal/fault"
)

// settings come from the environment, as the AWS ones do: they belong to a host, not to a pipeline.
type settings struct {
	timeout time.Duration
	retries int
	cache   *cache // nil if there is none
}

func readSettings() (s settings, err error) {
	if s.timeout, err = time.ParseDuration(cmp.Or(os.Getenv("STOKER_REMOTE_TIMEOUT"), "20s")); err != nil || s.timeout <= 0 {
		return s, wrongSetting("STOKER_REMOTE_TIMEOUT", "a time such as 20s")
	}
	if s.retries, err = strconv.Atoi(cmp.Or(os.Getenv("STOKER_REMOTE_RETRIES"), "10")); err != nil || s.retries < 0 {
		return s, wrongSetting("STOKER_REMOTE_RETRIES", "a whole number, 0 or more")
	}
	if folder := os.Getenv("STOKER_REMOTE_CACHE"); folder != "" {
		limit, err := humanize.ParseBytes(cmp.Or(os.Getenv("STOKER_REMOTE_CACHE_SIZE"), "10GiB"))
		if err != nil || limit > math.MaxInt64 {
			return s, wrongSetting("STOKER_REMOTE_CACHE_SIZE", "a size such as 200GiB")
		}
		s.cache = newCache(folder, int64(limit))
	}
	return s, nil
}

func wrongSetting(name, want string) error {
	return fault.Errorf(fault.InvalidPipeline, "%s is %q, and must be %s", name, os.Getenv(name), want)
}
