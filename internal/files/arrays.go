package files

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/storage"
)

var arrays = &Medium{"arrays", "numpy", []string{".npy"}}

// Matches is the files of several patterns, paired by the name that each pattern's * stands for.
type Matches struct {
	Names []string
	// Paths has, for each pattern, the path under the root of each name's file.
	Paths [][]string
	// Folders is those that a name could begin with, sorted.
	Folders []string
}

// MatchArrays finds the .npy files under a root. Either each pattern has one *, which may also stand for slashes, or none has.
// A file that fits several patterns belongs to the longest. One that lacks a pair is an error.
func MatchArrays(ctx context.Context, root string, patterns []string) (matches Matches, err error) {
	if !strings.Contains(patterns[0], "*") {
		return Matches{Names: []string{""}, Paths: slices.Collect(slices.Chunk(patterns, 1))}, nil
	}
	listings := map[string]listing{}
	for i, pattern := range patterns {
		before, after, _ := strings.Cut(pattern, "*")
		folder, _ := path.Split(before)
		listed, known := listings[folder]
		if !known {
			if listed, err = listTree(ctx, storage.Join(root, folder), arrays); err != nil {
				return matches, err
			}
			listings[folder] = listed
		}
		names := listed.names(folder, pattern, patterns)
		if len(names) == 0 {
			return matches, listed.noMatch(root, folder, pattern)
		}
		if i == 0 {
			matches.Names = names
			for _, subfolder := range listed.subfolders {
				if name, begins := strings.CutPrefix(folder+subfolder, before); begins {
					matches.Folders = append(matches.Folders, name)
				}
			}
		} else if err := cmp.Or(checkPaired(root, matches.Names, patterns[0], names, pattern), checkPaired(root, names, pattern, matches.Names, patterns[0])); err != nil {
			return matches, err
		}
		paths := make([]string, len(names))
		for at, name := range matches.Names {
			paths[at] = before + name + after
		}
		matches.Paths = append(matches.Paths, paths)
	}
	return matches, nil
}

// names is what the * of one of the patterns stands for in the listing of a folder.
func (l listing) names(folder, pattern string, all []string) (names []string) {
	for _, key := range l.keys {
		name, fits := nameIn(folder+key, pattern)
		yields := func(other string) bool {
			_, alsoFits := nameIn(folder+key, other)
			return alsoFits && len(other) > len(pattern)
		}
		if fits && !slices.ContainsFunc(all, yields) {
			names = append(names, name)
		}
	}
	return names
}

func nameIn(key, pattern string) (name string, fits bool) {
	before, after, _ := strings.Cut(pattern, "*")
	name, begins := strings.CutPrefix(key, before)
	name, ends := strings.CutSuffix(name, after)
	return name, begins && ends
}

func (l listing) noMatch(root, folder, pattern string) error {
	found := "there are no .npy files"
	if len(l.keys) > 0 {
		found = "the files there are like " + folder + l.keys[0]
	}
	return fault.Errorf(fault.SourceUnavailable, "nothing under %s matches %s; %s", storage.Redact(root), pattern, found)
}

// checkPaired reports the names of one pattern that another lacks.
func checkPaired(root string, names []string, pattern string, others []string, otherPattern string) error {
	others = slices.Sorted(slices.Values(others))
	lone := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, paired := slices.BinarySearch(others, name)
		return paired
	})
	if len(lone) == 0 {
		return nil
	}
	return fault.Errorf(fault.InvalidPipeline, "%d of the %d files %s in %s have no pair, such as %s, which lacks %s; * must stand for the same text in both",
		len(lone), len(names), pattern, storage.Redact(root), strings.Replace(pattern, "*", lone[0], 1), strings.Replace(otherPattern, "*", lone[0], 1))
}
