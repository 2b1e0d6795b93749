package codec

import (
	"bytes"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/png"
)

const readable = "JPEG, PNG, WebP, GIF, BMP and TIFF"

// sniff chooses a decoder by the file's leading bytes.
func (d *Decoder) sniff(data []byte) (source, error) {
	switch {
	case has(data, 0, "\xff\xd8"):
		return &d.jpeg, nil
	case has(data, 0, png.Signature):
		return &d.png, nil
	case has(data, 0, "RIFF") && has(data, 8, "WEBP"):
		d.library.format = &d.library.webp
	case has(data, 0, "GIF87a", "GIF89a"):
		d.library.format = &gifFile{}
	case has(data, 0, "BM"):
		d.library.format = &bmpFile{}
	case has(data, 0, "II*\x00", "MM\x00*"):
		d.library.format = &tiffFile{}
	default:
		return nil, explain(data)
	}
	return &d.library, nil
}

// explain says what a file that cannot be decoded is instead.
func explain(data []byte) error {
	if name := otherFormat(data); name != "" {
		return fault.Unsupported.Errorf("the file is %s, and only %s can be decoded", name, readable)
	}
	text := bytes.ToLower(bytes.TrimLeft(data[:min(len(data), 512)], "\ufeff \t\r\n"))
	switch {
	case len(data) == 0:
		return fault.Corrupt.Errorf("the file is empty")
	case has(text, 0, "<") && (bytes.Contains(text, []byte("<html")) || has(text, 0, "<!doctype html", "<head", "<body")):
		return fault.Corrupt.Errorf("the file is an HTML page, not an image: perhaps a download failed")
	case has(text, 0, "<") && bytes.Contains(text, []byte("<svg")):
		return fault.Unsupported.Errorf("the file is an SVG drawing, and only %s can be decoded", readable)
	case has(text, 0, "version https://git-lfs"):
		return fault.Corrupt.Errorf("the file is a Git LFS pointer, not an image: run git lfs pull")
	}
	return fault.Corrupt.Errorf("the file is none of %s: it starts with %q", readable, data[:min(len(data), 16)])
}

func otherFormat(data []byte) string {
	switch {
	case has(data, 0, "\xff\x0a", "\x00\x00\x00\x0cJXL "):
		return "JPEG XL"
	case has(data, 0, "\xff\x4f\xff\x51", "\x00\x00\x00\x0cjP  "):
		return "JPEG 2000"
	case has(data, 0, "II+\x00", "MM\x00+"):
		return "BigTIFF"
	case has(data, 4, "ftyp"):
		// The first brand may be the generic mif1, so look at the compatible ones too.
		for at := 8; at < 40; at += 4 {
			switch {
			case has(data, at, "avif", "avis"):
				return "AVIF"
			case has(data, at, "heic", "heix", "hevc", "hevx"):
				return "HEIC"
			}
		}
		return "HEIF or an MP4 video"
	}
	return ""
}

// has reports whether one of the marks is at an offset in data.
func has(data []byte, offset int, marks ...string) bool {
	for _, mark := range marks {
		if end := offset + len(mark); end <= len(data) && string(data[offset:end]) == mark {
			return true
		}
	}
	return false
}
