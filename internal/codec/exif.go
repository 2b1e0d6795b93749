package codec

import (
	"bytes"
	"encoding/binary"
)

const tagOrientation = 274

// findOrientation looks where Pillow does: in the EXIF record, and only failing that in the XMP packet.
// Anything that it cannot read means that the image is upright as stored.
func findOrientation(exif, xmp []byte) orientation {
	for range 2 { // some writers repeat JPEG's prefix, or put it in other formats
		exif = bytes.TrimPrefix(exif, []byte("Exif\x00\x00"))
	}
	value, found := tiffTag(exif, tagOrientation)
	if !found {
		value = xmpOrientation(xmp)
	}
	if value >= uint32(len(orientations)) {
		return orientation{}
	}
	return orientations[value]
}

// xmpOrientation reads the property as an attribute or as an element.
func xmpOrientation(xmp []byte) uint32 {
	for len(xmp) > 0 {
		_, xmp, _ = bytes.Cut(xmp, []byte("tiff:Orientation"))
		for _, opening := range [...]string{`="`, ">"} {
			if at := len(opening); has(xmp, 0, opening) && at < len(xmp) && xmp[at]-'0' <= 9 {
				return uint32(xmp[at] - '0')
			}
		}
	}
	return 0
}

// The integer types of TIFF 6.0, section 2, and the sizes of all its types.
const typeShort, typeLong, typeSignedShort, typeSignedLong = 3, 4, 8, 9

var typeSizes = [...]uint64{1: 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4}

// tiffTag returns the first value of a tag in a TIFF file or EXIF record, or 0 if that is no integer.
func tiffTag(data []byte, tag uint16) (value uint32, found bool) {
	kind, values := tiffEntry(data, tag)
	switch kind {
	case typeShort, typeSignedShort:
		value = uint32(tiffOrder(data).Uint16(values))
	case typeLong, typeSignedLong:
		value = tiffOrder(data).Uint32(values)
	}
	return value, values != nil
}

func tiffOrder(data []byte) binary.ByteOrder {
	if data[0] == 'M' {
		return binary.BigEndian
	}
	return binary.LittleEndian
}

// tiffEntry finds a tag in the first directory, which ends where an entry points outside data.
func tiffEntry(data []byte, tag uint16) (kind uint16, values []byte) {
	const headerSize, entrySize = 8, 12
	if len(data) < headerSize || !has(data, 0, "II*\x00", "MM\x00*") {
		return 0, nil
	}
	order := tiffOrder(data)
	start := uint64(order.Uint32(data[4:]))
	if start+2 > uint64(len(data)) {
		return 0, nil
	}
	entries := data[start+2:]
	for i := range min(int(order.Uint16(data[start:])), len(entries)/entrySize) {
		entry := entries[i*entrySize:]
		entryKind, place := order.Uint16(entry[2:]), entry[8:]
		if int(entryKind) >= len(typeSizes) {
			continue
		}
		size := uint64(order.Uint32(entry[4:])) * typeSizes[entryKind]
		if size > 4 {
			offset := uint64(order.Uint32(place))
			if offset+size > uint64(len(data)) {
				break
			}
			place = data[offset:]
		}
		if size > 0 && order.Uint16(entry) == tag {
			kind, values = entryKind, place[:size]
		}
	}
	return kind, values
}
