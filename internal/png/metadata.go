package png

import (
	"bytes"
	"encoding/hex"
	"slices"
)

// maxText bounds the inflated size of a text chunk. The rest is ignored.
const maxText = 1 << 20

// Metadata returns the open file's EXIF record and XMP packet, where it has them. Damaged ones are left out.
func (d *Decoder) Metadata() (exif, xmp []byte) {
	var profile []byte
	for c, rest, ok := cutChunk(d.chunks); ok && string(c.kind()) != "IEND"; c, rest, ok = cutChunk(rest) {
		switch string(c.kind()) {
		case "eXIf":
			if c.intact() {
				exif = c.body()
			}
		case "tEXt", "zTXt", "iTXt":
			switch keyword, tail, _ := bytes.Cut(c.body(), []byte{0}); string(keyword) {
			case "XML:com.adobe.xmp":
				d.xmp = append(d.xmp[:0], d.readText(c, tail)...)
				xmp = d.xmp
			case "Raw profile type exif":
				profile = d.readProfile(d.readText(c, tail))
			}
		}
	}
	if exif == nil {
		exif = profile
	}
	return exif, xmp
}

// readText returns the text of a chunk (section 11.3.3), given what follows its keyword.
func (d *Decoder) readText(c chunk, tail []byte) []byte {
	if len(tail) < 2 || !c.intact() {
		return nil
	}
	switch string(c.kind()) {
	case "zTXt":
		return d.inflateText(tail[1:])
	case "iTXt":
		_, translated, _ := bytes.Cut(tail[2:], []byte{0})
		_, text, _ := bytes.Cut(translated, []byte{0})
		if compressed := tail[0] != 0; compressed {
			return d.inflateText(text)
		}
		return text
	}
	return tail
}

func (d *Decoder) inflateText(compressed []byte) []byte {
	d.stream.reset(dataReader{body: compressed})
	d.text = d.text[:0]
	for err := error(nil); err == nil && len(d.text) < maxText; {
		var n int
		d.text = slices.Grow(d.text, 4096)
		n, err = d.stream.Read(d.text[len(d.text):][:4096])
		d.text = d.text[:len(d.text)+n]
	}
	return d.text
}

// readProfile decodes ImageMagick's form of a record: an empty line, a name, a length, and lines of hexadecimal.
func (d *Decoder) readProfile(text []byte) []byte {
	for range 3 {
		_, text, _ = bytes.Cut(text, []byte{'\n'})
	}
	d.exif = d.exif[:0]
	for line := range bytes.Lines(text) {
		var err error
		if d.exif, err = hex.AppendDecode(d.exif, bytes.TrimSpace(line)); err != nil {
			return nil
		}
	}
	return d.exif
}
