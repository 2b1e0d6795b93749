package audio

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/stoker-ml/stoker/internal/fault"
)

// sniff chooses a format by the leading bytes, and drops any ID3 tags before them.
// If there is none to choose, it gives nil and the whole file.
func sniff(file []byte) (*format, []byte) {
	data := file
	for has(data, 0, "ID3") && len(data) >= 10 {
		size := 10 + (int(data[6])<<21 | int(data[7])<<14 | int(data[8])<<7 | int(data[9]))
		if hasFooter := data[5]&0x10 != 0; hasFooter {
			size += 10
		}
		data = data[min(size, len(data)):]
	}
	switch {
	case has(data, 0, "fLaC"):
		return &flacFormat, data
	case has(data, 0, "RIFF", "RIFX", "RF64", "BW64") && has(data, 8, "WAVE"):
		return &wavFormat, data
	}
	return nil, file
}

// explain says what a file that cannot be decoded is instead.
func explain(data []byte) error {
	content := http.DetectContentType(data)
	switch name := otherFormat(data); {
	case len(data) == 0:
		return fault.Corrupt.Errorf("the file is empty")
	case strings.HasPrefix(content, "image/"):
		return fault.Unsupported.Errorf("the file is an image (%s), not audio: use decode_image", content)
	case name != "":
		return fault.Unsupported.Errorf("the file is %s, and only WAV and FLAC can be decoded: convert it first", name)
	case strings.HasPrefix(content, "text/html"):
		return fault.Corrupt.Errorf("the file is an HTML page, not audio: perhaps a download failed")
	case has(data, 0, "version https://git-lfs"):
		return fault.Corrupt.Errorf("the file is a Git LFS pointer, not audio: run git lfs pull")
	}
	return fault.Corrupt.Errorf("the file is neither WAV nor FLAC: it starts with %q", data[:min(len(data), 16)])
}

func otherFormat(data []byte) string {
	switch {
	case has(data, 0, "\xff\xf0", "\xff\xf1", "\xff\xf8", "\xff\xf9"):
		return "AAC"
	case has(data, 0, "ID3"), has(data, 0, "\xff") && len(data) > 1 && data[1] >= 0xe0:
		return "MP3"
	case has(data, 0, "OggS") && has(data, 28, "OpusHead"):
		return "Ogg Opus"
	case has(data, 0, "OggS"):
		return "Ogg"
	case has(data, 4, "ftyp"):
		return "M4A or MP4"
	case has(data, 0, "\x1a\x45\xdf\xa3"):
		return "WebM or Matroska"
	case has(data, 0, "FORM") && has(data, 8, "AIFF", "AIFC"):
		return "AIFF"
	case has(data, 0, "NIST_1A"):
		return "NIST SPHERE"
	case has(data, 0, ".snd"):
		return "Sun AU"
	case has(data, 0, "riff"):
		return "Wave64"
	}
	return ""
}

// has reports whether one of the marks is at an offset in data.
func has(data []byte, offset int, marks ...string) bool {
	for _, mark := range marks {
		if bytes.HasPrefix(data[min(offset, len(data)):], []byte(mark)) {
			return true
		}
	}
	return false
}
