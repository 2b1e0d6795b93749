package files

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/storage"
)

// Side is one of two folders whose files are paired.
type Side struct {
	Root string
	// Suffix ends the names of the files to take, before the extension. It is no part of their stems.
	Suffix string
}

// IndexPairs matches each image to the mask with the same path and stem. Both indexes are in the images' order.
func IndexPairs(ctx context.Context, images, masks Side) (_, _ *Index, err error) {
	imageKeys, imageByStem, err := images.list(ctx, masks)
	if err != nil {
		return nil, nil, err
	}
	maskKeys, maskByStem, err := masks.list(ctx, images)
	if err != nil {
		return nil, nil, err
	}
	if err := images.checkMatched(imageKeys, "mask", masks, maskKeys, maskByStem); err != nil {
		return nil, nil, err
	}
	if err := masks.checkMatched(maskKeys, "image", images, imageKeys, imageByStem); err != nil {
		return nil, nil, err
	}
	var left, right Keys
	for _, key := range imageKeys {
		left.Add(key)
		right.Add(maskByStem[images.stem(key)])
	}
	return left.Index(images.Root, images.Root), right.Index(masks.Root, masks.Root), nil
}

// listing is the files under a folder at any depth, and its own subfolders. Both are sorted.
type listing struct{ keys, subfolders []string }

func listTree(ctx context.Context, root string, medium *Medium) (listed listing, err error) {
	source, err := treeAt(root, medium)
	if err != nil {
		return listed, err
	}
	top, subfolders, err := source.top(ctx, medium)
	directories := []*directory{top}
	for i := 0; err == nil && i < len(subfolders); i++ {
		var found []*directory
		found, err = source.walk(ctx, subfolders[i])
		directories, listed.subfolders = append(directories, found...), append(listed.subfolders, subfolders[i].key)
	}
	if fault.ReasonOf(err) == fault.Internal {
		return listed, fault.Errorf(fault.SourceUnavailable, "cannot list the %s: %w", medium.plural, err)
	} else if err != nil {
		return listed, err
	}
	keys := strings.Split(gather("", directories).keys, string(rune(keyEnd)))
	listed.keys = keys[:len(keys)-1]
	return listed, nil
}

func withoutExtension(key string) string { return strings.TrimSuffix(key, path.Ext(key)) }

func (s Side) stem(key string) string { return strings.TrimSuffix(withoutExtension(key), s.Suffix) }

func (s Side) takes(key string) bool { return strings.HasSuffix(withoutExtension(key), s.Suffix) }

// list finds the side's files. Where both sides are one folder, a file belongs to the one with the longer suffix.
func (s Side) list(ctx context.Context, other Side) (keys []string, byStem map[string]string, err error) {
	all, err := listTree(ctx, s.Root, Images)
	if err != nil {
		return nil, nil, err
	}
	yields := s.Root == other.Root && len(other.Suffix) > len(s.Suffix)
	byStem = map[string]string{}
	for _, key := range all.keys {
		if !s.takes(key) || yields && other.takes(key) {
			continue
		}
		if twin, taken := byStem[s.stem(key)]; taken {
			return nil, nil, fault.Errorf(fault.InvalidPipeline, "%q and %q in %s have the same stem, so their pair is ambiguous; remove or rename one",
				twin, key, storage.Redact(s.Root))
		}
		keys, byStem[s.stem(key)] = append(keys, key), key
	}
	if len(keys) == 0 {
		return nil, nil, fault.Errorf(fault.SourceUnavailable, "no images named *%s.* under %s", s.Suffix, storage.Redact(s.Root))
	}
	return keys, byStem, nil
}

func (s Side) checkMatched(keys []string, lacking string, other Side, otherKeys []string, otherByStem map[string]string) error {
	var unmatched []string
	for _, key := range keys {
		if _, found := otherByStem[s.stem(key)]; !found {
			unmatched = append(unmatched, key)
		}
	}
	if unmatched == nil {
		return nil
	}
	advice := "each file needs its pair"
	if len(unmatched) == len(keys) {
		advice = fmt.Sprintf("the names there are like %q, so set image_suffix and mask_suffix to the endings that differ", otherKeys[0])
	}
	return fault.Errorf(fault.InvalidPipeline, "%d of the %d files in %s have no %s in %s, such as %q; %s",
		len(unmatched), len(keys), storage.Redact(s.Root), lacking, storage.Redact(other.Root), unmatched[:min(len(unmatched), 3)], advice)
}
