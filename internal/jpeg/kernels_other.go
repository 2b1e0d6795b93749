//go:build !amd64

package jpeg

// Without assembly, every kernel is its portable version.

type machines struct{}

func (*tables) buildMachines(*mcuLayout) {}

func (*surveyor) scout(int) bool { return false }

func (w *surveyor) sumDC(marks []mark) { w.sumDCPortable(marks) }

func (p *painter) decodeLanes() { p.decodeLanesPortable() }

func (r *blockRun) transform() { r.transformPortable() }

func (r *bandRun) read() { r.readPortable() }

func unstuffBulk(_, _ []byte) (read, written int) { return 0, 0 }

func doubleRow(dst, near, far []byte, evenBias, oddBias int) {
	doubleRowPortable(dst, near, far, evenBias, oddBias)
}

func convertYCbCr(r, g, b, y, cb, cr []byte) { convertYCbCrPortable(r, g, b, y, cb, cr) }
