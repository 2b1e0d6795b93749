package jpeg

import "iter"

const maxCodeBits = 16

// huffmanSpec is a table as a file states it (B.2.4.2): the number of codes of each length, then the symbols.
type huffmanSpec []byte

func cutHuffmanSpec(data []byte) (spec huffmanSpec, ok bool) {
	if len(data) < maxCodeBits {
		return nil, false
	}
	symbols := 0
	for _, count := range data[:maxCodeBits] {
		symbols += int(count)
	}
	if symbols > 256 || len(data) < maxCodeBits+symbols {
		return nil, false
	}
	return data[:maxCodeBits+symbols], true
}

func (s huffmanSpec) symbols() []byte { return s[maxCodeBits:] }

// valid reports whether the table is defined and its codes fit their lengths. No code may be all ones (annex C).
func (s huffmanSpec) valid() bool {
	if s == nil {
		return false
	}
	used := 0
	for i, count := range s[:maxCodeBits] {
		used += int(count) << (maxCodeBits - 1 - i)
	}
	return used < 1<<maxCodeBits
}

// code is one Huffman code.
type code struct {
	bits, length int
	symbol       byte
}

// codes yields the codes of at most maxLength bits, in ascending order (C.2).
func (s huffmanSpec) codes(maxLength int) iter.Seq[code] {
	return func(yield func(code) bool) {
		symbols, bits := s.symbols(), 0
		for length := 1; length <= maxLength; length++ {
			count := int(s[length-1])
			for _, symbol := range symbols[:count] {
				if !yield(code{bits, length, symbol}) {
					return
				}
				bits++
			}
			symbols, bits = symbols[count:], bits<<1
		}
	}
}

// codebook decodes a code of any length (F.2.2.3). Lookup tables turn to it for the rare long ones.
type codebook struct {
	limits  [maxCodeBits]uint16 // 16 bits below limits[n] begin with a code of at most n+1 bits
	deltas  [maxCodeBits]uint8  // from a code of n+1 bits to its place in symbols, modulo 256
	symbols [256]byte
}

func (b *codebook) build(spec huffmanSpec) {
	bits, place := 0, 0
	for n, count := range spec[:maxCodeBits] {
		b.deltas[n] = uint8(place - bits)
		bits, place = bits+int(count), place+int(count)
		b.limits[n] = uint16(bits << (maxCodeBits - 1 - n))
		bits <<= 1
	}
	copy(b.symbols[:], spec.symbols())
}

// decode reads the code at the top of ahead. Sixteen bits that hold no code count as symbol 0.
func (b *codebook) decode(ahead uint64) (symbol byte, length int) {
	top := uint16(ahead >> (64 - maxCodeBits))
	for n := range b.limits {
		if top < b.limits[n] {
			return b.symbols[uint8(top>>(maxCodeBits-1-n))+b.deltas[n]], n + 1
		}
	}
	return 0, maxCodeBits
}

// extend reads the signed number of size bits at the top of ahead (F.2.2.1).
func extend(ahead uint64, size int) int {
	negative := int(int64(^ahead) >> 63)
	return int(ahead>>1>>((63-size)&63)) + negative&(1-1<<(size&63))
}
