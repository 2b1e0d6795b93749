package jpeg

import "golang.org/x/sys/cpu"

// useAVX2 chooses the assembly, which internal/asmgen/jpeg generates. Tests turn it off to compare.
var useAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

// unstuffBulk does some of unstuff's work: it may stop early.
func unstuffBulk(dst, src []byte) (read, written int) {
	if !useAVX2 {
		return 0, 0
	}
	return unstuffAVX2(dst, src)
}

// pairedBasis is a basis as vectors: for each output and each pair of frequencies, their two weights repeated.
type pairedBasis [4][4][8][2]int16

// pairedBases is on the heap, which unlike static data aligns it to a vector.
var pairedBases = func() *[len(bases)]pairedBasis {
	paired := new([len(bases)]pairedBasis)
	for size, basis := range bases {
		for x, weights := range basis {
			for u, weight := range weights {
				for i := range 8 {
					paired[size][x][pairedRank[u]/2][i][pairedRank[u]%2] = int16(weight)
				}
			}
		}
	}
	return paired
}()

func (r *blockRun) transform() {
	switch {
	case !useAVX2 || r.size == 1:
		r.transformPortable()
	case r.size == 8:
		transform8AVX2(r, &pairedBases[8])
	case r.size == 4:
		transform4AVX2(r, &pairedBases[4])
	default:
		transform2AVX2(r, &pairedBases[2])
	}
}

func (r *bandRun) read() {
	switch {
	case !useAVX2:
		r.readPortable()
	case r.table.refines && r.blocks != nil:
		refineKeptAVX2(r)
	case r.table.refines:
		refinePassedAVX2(r)
	case r.blocks != nil:
		beginKeptAVX2(r)
	default:
		beginPassedAVX2(r)
	}
}

func doubleRow(dst, near, far []byte, evenBias, oddBias int) {
	if useAVX2 {
		doubleRowAVX2(dst, near, far, evenBias, oddBias)
	} else {
		doubleRowPortable(dst, near, far, evenBias, oddBias)
	}
}

func convertYCbCr(r, g, b, y, cb, cr []byte) {
	if useAVX2 {
		convertYCbCrAVX2(r, g, b, y, cb, cr)
	} else {
		convertYCbCrPortable(r, g, b, y, cb, cr)
	}
}

//go:noescape
func unstuffAVX2(dst, src []byte) (read, written int)

//go:noescape
func decodeLanesAVX2(lanes *[laneCount]lane, bytes *byte, states *laneState, blocks *laneBlocks, rounds int)

//go:noescape
func scoutAVX2(m *machines, bytes *byte, rounds int)

//go:noescape
func sumDCAVX2(m *machines, bytes *byte, marks []mark, dc *[maxComponents]int16)

//go:noescape
func beginKeptAVX2(r *bandRun)

//go:noescape
func beginPassedAVX2(r *bandRun)

//go:noescape
func refineKeptAVX2(r *bandRun)

//go:noescape
func refinePassedAVX2(r *bandRun)

//go:noescape
func transform8AVX2(r *blockRun, weights *pairedBasis)

//go:noescape
func transform4AVX2(r *blockRun, weights *pairedBasis)

//go:noescape
func transform2AVX2(r *blockRun, weights *pairedBasis)

//go:noescape
func doubleRowAVX2(dst, near, far []byte, evenBias, oddBias int)

//go:noescape
func convertYCbCrAVX2(r, g, b, y, cb, cr []byte)
