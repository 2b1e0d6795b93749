package png

import "golang.org/x/sys/cpu"

func init() {
	if cpu.X86.HasAVX2 {
		filters = [filterCount]filterKernel{undoNone, undoSubAVX2, undoUpAVX2, undoAverageAVX2, undoPaethAVX2}
	}
}
