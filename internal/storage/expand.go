package storage

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/stoker-ml/stoker/internal/fault"
)

const (
	wildcards = "*?["
	// maxNames bounds what one pattern's ranges may stand for.
	maxNames = 1_000_000
	// Looking up waits on a server or a file system, not the CPU.
	parallelLookups = 32
)

var numberRange = regexp.MustCompile(`\{(\d{1,18})\.\.(\d{1,18})\}`)

// Expand finds what the patterns name, in their order. A pattern may hold wildcards, whose matches
// are sorted, and ranges such as {000..127}. Each pattern, and each number of a range, must match.
func Expand(ctx context.Context, patterns []string) ([]Entry, error) {
	var names []string
	for _, pattern := range patterns {
		counted, err := countOut(pattern)
		if err != nil {
			return nil, err
		}
		names = append(names, counted...)
	}
	found := make([][]Entry, len(names))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelLookups)
	for i := 0; i < len(names) && groupCtx.Err() == nil; i++ {
		group.Go(func() (err error) {
			if found[i], err = match(groupCtx, names[i]); err == nil && len(found[i]) == 0 {
				return fault.Errorf(fault.SourceUnavailable, "nothing matches %s", Redact(names[i]))
			}
			return err
		})
	}
	err := group.Wait()
	if ctx.Err() != nil {
		return nil, fault.Interruption(ctx)
	}
	if err != nil {
		return nil, err
	}
	return slices.Concat(found...), nil
}

func match(ctx context.Context, pattern string) ([]Entry, error) {
	if err := CheckScheme(pattern); err != nil {
		return nil, err
	}
	if strings.Contains(Redact(pattern), "**") {
		return nil, fault.Errorf(fault.InvalidPipeline, "%s: ** is not supported; write one * for each level of folders", Redact(pattern))
	}
	if IsS3(pattern) && strings.ContainsAny(pattern, wildcards) {
		return matchObjects(ctx, pattern)
	}
	if IsRemote(pattern) {
		if strings.Contains(Redact(pattern), "*") {
			return nil, fault.Errorf(fault.InvalidPipeline, "%s: a web server cannot be listed; write a range such as {000..127}", Redact(pattern))
		}
		entry, err := lookUp(ctx, pattern)
		return []Entry{entry}, err
	}
	entries, err := matchFiles(pattern)
	return entries, Unavailable(err)
}

// countOut replaces each range by its numbers, padded to the width of the first.
func countOut(pattern string) ([]string, error) {
	names, done := []string{""}, 0
	for _, at := range numberRange.FindAllStringSubmatchIndex(pattern, -1) {
		first, _ := strconv.Atoi(pattern[at[2]:at[3]])
		last, _ := strconv.Atoi(pattern[at[4]:at[5]])
		if last < first || last-first >= maxNames/len(names) {
			return nil, fault.Errorf(fault.InvalidPipeline, "the ranges in %s must count upwards, to at most %d names", Redact(pattern), maxNames)
		}
		var longer []string
		for _, name := range names {
			for number := first; number <= last; number++ {
				longer = append(longer, fmt.Sprintf("%s%s%0*d", name, pattern[done:at[0]], at[3]-at[2], number))
			}
		}
		names, done = longer, at[1]
	}
	for i := range names {
		names[i] += pattern[done:]
	}
	return names, nil
}

// hides reports whether a name is left out as a shell would: macOS puts ._a.tar beside a.tar.
func hides(pattern, name string) bool {
	return strings.HasPrefix(name, ".") && !strings.HasPrefix(pattern, ".")
}
