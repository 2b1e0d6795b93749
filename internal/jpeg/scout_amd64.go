package jpeg

import (
	"sort"
	"unsafe"
)

const (
	maxMarks = 8000 // for each scout; not a power of two, or the scouts would compete for the same cache sets

	// A scout's share of a stretch is long enough to pay for finding the true path, and short enough for marks to count.
	minShareBits = 8 * 128
	maxShareBits = 8 << 16

	// overlapMCUs is about how far a scout has to walk into the next one's share to meet its path.
	overlapMCUs = 4

	typicalRoundBits = 40
)

// scout is a lane of a survey. Its state and slot count bytes from the start of the machines.
type scout struct {
	mark  mark
	state uint32
	slot  uint32 // of the mark that the current block's end will get
}

func markOffset(lane, i int) uint32 {
	return uint32(unsafe.Offsetof(machines{}.marks) + uintptr(lane*maxMarks+i)*unsafe.Sizeof(mark(0)))
}

// found returns the marks that a scout has written.
func (m *machines) found(lane int) []mark {
	return m.marks[lane][:(m.scouts[lane].slot-markOffset(lane, 0))/uint32(unsafe.Sizeof(mark(0)))]
}

// scout explores about the given number of MCUs in several lanes at once, and reports whether that gave any.
//
// Only the first lane knows where an MCU starts. The others pretend that one starts at their share of the stretch,
// and read nonsense until by chance they fall into step with the real codes, which Huffman codes soon do.
// A lane is believed from the first MCU start that the lane before it also found.
func (w *surveyor) scout(mcus int) bool {
	if !useAVX2 {
		return false
	}
	interval, end := w.mcu/w.interval, w.stream.end()
	if interval+1 < len(w.stream.intervals) {
		end = w.stream.intervals[interval+1]
	}
	mcusLeft := min((interval+1)*w.interval, w.frame.columns*w.frame.rows) - w.mcu
	overlap := overlapMCUs * (end - w.bit) / mcusLeft
	mcus = min(mcus, scoutCount*maxMarks/4/w.layout.blocks) // leave room for parts that have many more blocks than the mean
	share := min((end-w.bit)*mcus/mcusLeft/scoutCount, maxShareBits)
	if share < minShareBits {
		return false
	}

	m := &w.tables.machines
	var goals [scoutCount]int
	for i := range m.scouts {
		start := w.bit - w.origin + i*share
		m.marks[i][0], goals[i] = newMark(start), start+share+min(overlap, share)
		m.scouts[i] = scout{mark: newMark(start), state: scoutStateOffset(0), slot: markOffset(i, 1)}
	}
	w.runScouts(&goals)

	path := w.wholeMCUs(m.found(0))
	for i := 1; i < scoutCount; i++ {
		path = w.join(path, w.wholeMCUs(m.found(i)))
	}
	w.follow(path)
	return len(w.ahead) > 0
}

// runScouts runs until every scout has passed its goal, or one has no room for marks.
func (w *surveyor) runScouts(goals *[scoutCount]int) {
	m := &w.tables.machines
	for {
		behind, rounds := 0, maxMarks
		for i := range m.scouts {
			s := &m.scouts[i]
			behind = max(behind, goals[i]-s.mark.bit())
			if end := w.stream.end() - w.origin; s.mark.bit() > end {
				s.mark, goals[i] = newMark(end+1), 0
			}
			// A block takes at least two steps.
			rounds = min(rounds, (maxMarks-1-len(m.found(i)))/(scoutSteps/2), w.stream.safeRounds(w.origin+s.mark.bit()))
		}
		if behind == 0 || rounds == 0 {
			return
		}
		scoutAVX2(m, &w.stream.bytes[w.origin/8], min(rounds, behind/typicalRoundBits+1))
	}
}

func (w *surveyor) wholeMCUs(marks []mark) []mark {
	return marks[:len(marks)-(len(marks)-1)%w.layout.blocks]
}

// join follows the true path until it meets a scout's guess, and returns the rest of that.
// If they never meet, it returns the path, which it may have extended.
func (w *surveyor) join(path, guess []mark) []mark {
	blocks := w.layout.blocks
	i := blocks * sort.Search(len(path)/blocks, func(mcu int) bool { return path[mcu*blocks].bit() >= guess[0].bit() })
	for j := 0; j < len(guess); {
		if i >= len(path) {
			if len(path)+blocks > cap(path) {
				break
			}
			path = w.skipMCU(path)
		}
		switch ours, theirs := path[i].bit(), guess[j].bit(); {
		case ours < theirs:
			i += blocks
		case ours > theirs:
			j += blocks
		default:
			w.follow(path[:i+1])
			return guess[j:]
		}
	}
	return path
}

func (w *surveyor) follow(run []mark) {
	if len(run) > 1 {
		w.ahead = append(w.ahead, run)
	}
}

func (w *surveyor) sumDC(marks []mark) {
	if useAVX2 {
		sumDCAVX2(&w.tables.machines, &w.stream.bytes[w.origin/8], marks, &w.dc)
	} else {
		w.sumDCPortable(marks)
	}
}
