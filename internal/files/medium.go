package files

import (
	"path"
	"slices"
	"strings"
)

// Medium is a kind of file that a folder is searched for.
type Medium struct {
	plural, source string
	// Formats that cannot be decoded are listed too, so that such files are reported rather than silently left out.
	suffixes []string
}

// The media.
var (
	Images = &Medium{"images", "image_folder", []string{
		".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff",
		".heic", ".heif", ".avif", ".jxl", ".ppm", ".pgm",
	}}
	Audio = &Medium{"audio files", "audio_folder", []string{
		".wav", ".wave", ".rf64", ".flac",
		".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".wma", ".amr", ".aif", ".aiff", ".aifc", ".au", ".caf", ".sph", ".w64",
	}}
)

func (m *Medium) has(name string) bool {
	return slices.Contains(m.suffixes, strings.ToLower(path.Ext(name)))
}
