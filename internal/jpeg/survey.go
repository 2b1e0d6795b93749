package jpeg

// surveyor walks a scan without keeping its coefficients, to learn where MCUs start.
// It works a stretch at a time: first it finds where the stretch's blocks start, and then it adds up their DC differences.
type surveyor struct {
	*sequential
	cursor
	goal    int  // the MCU at which the walk will end
	overran bool // whether the walk has passed the end of the stream

	origin int      // the bit from which marks count
	ahead  [][]mark // runs of whole MCUs that follow the cursor, each with the mark of the block after it
	runs   [scoutCount][]mark
	solo   [soloMCUs*maxMCUBlocks + 1]mark
}

// scoutCount is how many parts of a stretch assembly explores at once.
const scoutCount = 6

// mark is the place of a block in a stretch: a byte offset, and in the low byte a number of bits after that.
type mark uint32

func newMark(bit int) mark { return mark(bit>>3<<8 | bit&7) }

func (m mark) bit() int { return int(m>>8<<3 + m&255) }

func (w *surveyor) start(q *sequential, from cursor, goal int) {
	w.sequential, w.cursor, w.goal, w.overran, w.ahead = q, from, goal, false, nil
	w.bit = min(w.bit, q.stream.end())
}

// advance walks on to an MCU, which is at most the goal.
func (w *surveyor) advance(mcu int) point {
	blocks := w.layout.blocks
	for w.mcu < mcu {
		boundary := w.mcu - w.mcu%w.interval + w.interval
		if len(w.ahead) == 0 {
			w.explore(min(boundary, w.goal) - w.mcu)
		}
		run := w.ahead[0]
		n := min(min(mcu, boundary)-w.mcu, (len(run)-1)/blocks)
		w.sumDC(run[:n*blocks])
		run = run[n*blocks:]
		w.mcu, w.bit = w.mcu+n, w.origin+run[0].bit()
		if w.ahead[0] = run; len(run) == 1 {
			w.ahead = w.ahead[1:]
		}
		if w.bit > w.stream.end() {
			w.bit, w.overran = w.stream.end(), true
		}
		if w.mcu == boundary && w.mcu < w.frame.columns*w.frame.rows {
			w.cursor, w.ahead, w.overran = w.intervalStart(w.mcu), nil, false
		}
	}
	return w.point
}

// sumDCPortable adds the DC differences of whole MCUs to the predictors.
func (w *surveyor) sumDCPortable(marks []mark) {
	for l := &w.layout; len(marks) > 0; marks = marks[l.blocks:] {
		for b, m := range marks[:l.blocks] {
			difference, _, _ := w.tables.lookups[l.dc[b]].decode(w.stream.peek(w.origin + m.bit()))
			w.dc[l.member[b]] += difference
		}
	}
}

// skipMCU appends the marks that follow each block of the MCU at the last mark.
func (w *surveyor) skipMCU(marks []mark) []mark {
	bit, s := w.origin+marks[len(marks)-1].bit(), w.stream
	for b := range w.layout.blocks {
		bit = min(bit, s.end()+1)
		_, bits, _ := w.tables.lookups[w.layout.dc[b]].decode(s.peek(bit))
		bit += bits
		ac := &w.tables.lookups[w.layout.ac[b]]
		for k, ahead := 1, s.peek(bit); k < 64; {
			word, leap := s.peek(bit), ac.leaps[ahead>>(64-lookupBits)].step() // the lookup does not wait for the load
			bits, advance := leap.bits(), leap.advance()
			if leap == longStep || k+maxLeap >= 64 {
				_, bits, advance = ac.decode(word)
			}
			bit, k, ahead = bit+bits, k+advance, word<<(bits&63)
		}
		marks = append(marks, newMark(bit-w.origin))
	}
	return marks
}

// explore finds the blocks of at least one MCU after the cursor, and aims for the given number.
func (w *surveyor) explore(mcus int) {
	for _, ac := range w.layout.ac[:w.layout.blocks] {
		w.tables.lookups[ac].buildLeaps()
	}
	w.origin, w.ahead = w.bit&^7, w.runs[:0]
	if w.scout(mcus) {
		return
	}
	marks := append(w.solo[:0], newMark(w.bit-w.origin))
	for range min(mcus, soloMCUs) {
		marks = w.skipMCU(marks)
	}
	w.ahead = append(w.ahead, marks)
}

// soloMCUs is the longest stretch that a surveyor walks without scouts.
const soloMCUs = 16
