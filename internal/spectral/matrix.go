// Package spectral turns sound into spectrograms, and changes its sample rate.
//
// Nearly all of that is one kernel: a sparse matrix times a panel, whose columns are neighbouring frames.
// A Fourier transform of any length is a few such matrices, and a mel bank or a resampling filter is one.
// Each frame is worked out alone, in a fixed order, so Go, AVX2 and CUDA give the same bytes.
package spectral

import "structs"

// maxTerms bounds the matrices of one transform or filter.
const maxTerms = 1 << 22

// Matrix is sparse. Row r has the terms from Ends[r-1] to Ends[r], and at least one.
type Matrix struct {
	Ends  []int32
	Terms []Term
}

// Term is one input row's part in an output row.
type Term struct {
	_      structs.HostLayout
	Row    int32
	Weight float32
}

// Rows is the number of rows of the result.
func (m *Matrix) Rows() int { return len(m.Ends) }

func (m *Matrix) add(row int, weight float64) {
	if float32(weight) != 0 {
		m.Terms = append(m.Terms, Term{Row: int32(row), Weight: float32(weight)})
	}
}

func (m *Matrix) endRow() {
	if len(m.Terms) == 0 || m.Rows() > 0 && int(m.Ends[m.Rows()-1]) == len(m.Terms) {
		m.Terms = append(m.Terms, Term{})
	}
	m.Ends = append(m.Ends, int32(len(m.Terms)))
}
