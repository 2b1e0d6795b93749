package primitive

// Place is where a pass must run when batches go to a GPU. It changes no pixel.
type Place uint8

// The places. Pixels move one way, so OnCPU holds for the passes before it too, and OnDevice for those after it.
const (
	Anywhere Place = iota
	OnCPU
	OnDevice
)

// Pin gives a place to the work that describe adds.
func (r *Recipe) Pin(place Place, describe func()) {
	before, fuse := len(r.Passes), r.fuse
	if place == OnDevice && r.HasPassOnCPU() {
		r.fuse = false
	}
	describe()
	r.fuse = fuse
	switch first := &r.Passes[min(before, len(r.Passes)-1)]; {
	case place == OnCPU:
		r.last().Place = OnCPU
	case place == OnDevice && first.Place == Anywhere:
		first.Place = OnDevice
	}
}

// HasPassOnCPU reports whether any pass is pinned there.
func (r *Recipe) HasPassOnCPU() bool {
	least, _ := CPUShare(r.Passes)
	return least > 0
}

// CPUShare returns the least and the most of the passes that their places let the CPU run.
func CPUShare(passes []Pass) (least, most int) {
	most = len(passes)
	for i := len(passes) - 1; i >= 0; i-- {
		switch passes[i].Place {
		case OnCPU:
			return i + 1, most
		case OnDevice:
			most = i
		}
	}
	return 0, most
}
