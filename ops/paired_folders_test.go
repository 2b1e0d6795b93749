package ops_test

import (
	"image"
	"image/png"
	"strings"
	"testing"
)

const flipWithMask = `
graph: [{op: decode_image, mode: gray}, {op: decode_mask, in: mask}, {op: flip, p: 1}]
outputs: [image, mask]`

// grayPNG is a file with one row of pixels.
func grayPNG(t *testing.T, levels ...byte) string {
	var file strings.Builder
	must(t, png.Encode(&file, &image.Gray{Pix: levels, Stride: len(levels), Rect: image.Rect(0, 0, len(levels), 1)}))
	return file.String()
}

func TestPairedFolders(t *testing.T) {
	const apart = "images: i, masks: m"
	// Each file's one pixel is its place in the list.
	for _, c := range []struct{ keys, names, want string }{
		{apart, "i/a.JPG i/a.b.jpg i/x/a.jpg m/x/a.png m/a.b.png m/a.png i/._a.jpg m/README", "[]\na.JPG [0] [5]\na.b.jpg [1] [4]\nx/a.jpg [2] [3]"},
		{apart + ", image_suffix: _left, mask_suffix: _ids", "i/a_left.png m/a_color.png m/a_ids.png", "[]\na_left.png [0] [2]"},
		{"images: i, masks: i, mask_suffix: _seg", "i/a_seg.png i/a.jpg", "[]\na.jpg [1] [0]"},
		{apart, "i/a.jpg i/b.jpg m/a.png", `invalid_pipeline: 1 of the 2 files in i have no mask in m, such as ["b.jpg"]...`},
		{apart, "i/a.jpg m/a.png m/b.png", `invalid_pipeline: 1 of the 2 files in m have no image in i, such as ["b.png"]...`},
		{apart, "i/a.jpg m/a_mask.png", `invalid_pipeline: ..."a_mask.png"...mask_suffix...`},
		{apart, "i/a.jpg i/a.png m/a.png", `invalid_pipeline: "a.jpg" and "a.png" in i have the same stem...`},
		{apart, "i/a.jpg", "source_unavailable: cannot list..."},
		{apart, "i/a.jpg m/README", "source_unavailable: no images..."},
		{"images: i, masks: i", "i/a.jpg", "invalid_pipeline: ...the same files..."},
	} {
		var files []string
		for place, name := range strings.Fields(c.names) {
			files = append(files, name, grayPNG(t, byte(place)))
		}
		wantSpelt(t, c.names, spelt(t, folderOf(t, files...), "source: {op: paired_folders, "+c.keys+"}"+flipWithMask), c.want)
	}
}

func TestMaskOfAnotherSizeIsABadSample(t *testing.T) {
	root := folderOf(t, "i/a.png", grayPNG(t, 1, 2), "m/a.png", grayPNG(t, 1))
	for _, graph := range []string{flipWithMask, strings.Replace(flipWithMask, ", {op: flip, p: 1}", "", 1)} {
		wantSpelt(t, graph, spelt(t, root, "source: {op: paired_folders, images: i, masks: m}"+graph), `bad_sample: "a.png"...mask is for a size of 1x1...1x2...`)
	}
}
