package jpeg

import "github.com/stoker-ml/stoker/internal/pixel"

const (
	// laneCount is how many MCU rows are decoded at once. Each symbol waits for the one before it,
	// so one row alone leaves most of a core idle.
	laneCount = 4

	// batchBlocks is how many blocks a lane gathers before they are transformed, while they are still in cache.
	batchBlocks = 96

	// In assembly a lane checks for the end of its batch only every laneSteps symbols, and so touches some blocks after it.
	laneSteps = 5
	overshoot = (laneSteps + 1) / 2
)

// lane is the state of entropy decoding in one row.
type lane struct {
	bit    int
	state  int // statesPerBlock times the block's number in its MCU, plus the number of its next coefficient
	next   int // the block being decoded, in painter.blocks
	target int // the block after the batch
}

const statesPerBlock = 2 * endOfBlock

// task is the row that a lane works on.
type task struct {
	active      bool
	row         int
	mcu         int // the batch's first
	batch       int // in MCUs
	left, right int // the MCUs that the window needs
	dc          [maxComponents]int16
}

type laneBlocks [laneCount * (batchBlocks + overshoot)]block

// painter decodes the rows of a sequential scan into a window.
type painter struct {
	*sequential
	canvas  canvas
	blocks  *laneBlocks
	lanes   [laneCount]lane
	tasks   [laneCount]task
	nextRow int
}

func (p *painter) paint(q *sequential, v *view, dst pixel.Image) {
	p.sequential, p.nextRow, p.tasks = q, v.mcus.Min.Y, [laneCount]task{}
	p.canvas.reset(v, dst)
	if p.blocks == nil {
		p.blocks = new(laneBlocks)
	}
	clear(p.blocks[:])

	for done := v.mcus.Min.Y; done < v.mcus.Max.Y; {
		for i := range p.tasks {
			if !p.tasks[i].active && p.nextRow < min(v.mcus.Max.Y, done+canvasRows-1) {
				p.startRow(i)
			}
		}
		p.decodeLanes()
		unfinished := p.nextRow
		for i := range p.tasks {
			t := &p.tasks[i]
			for t.active && p.lanes[i].next >= p.lanes[i].target {
				p.finishBatch(i)
			}
			if t.active {
				unfinished = min(unfinished, t.row)
			}
		}
		if unfinished > done {
			done = unfinished
			p.canvas.flush(done)
		}
	}
	p.sequential = nil
}

func firstBlock(lane int) int { return lane * (batchBlocks + overshoot) }

func (p *painter) startRow(i int) {
	first := p.nextRow * p.frame.columns
	p.tasks[i] = task{active: true, row: p.nextRow, left: first + p.canvas.mcus.Min.X, right: first + p.canvas.mcus.Max.X}
	p.jump(i, p.starts[p.nextRow-p.top])
	p.nextRow++
}

func (p *painter) jump(i int, to cursor) {
	p.tasks[i].mcu, p.tasks[i].dc = to.mcu, to.dc
	p.lanes[i] = lane{bit: to.bit, next: firstBlock(i)}
	p.startBatch(i)
}

func (p *painter) startBatch(i int) {
	t := &p.tasks[i]
	t.batch = min(t.right-t.mcu, p.interval-t.mcu%p.interval, batchBlocks/p.layout.blocks)
	p.lanes[i].target = firstBlock(i) + t.batch*p.layout.blocks
}

// finishBatch turns a lane's blocks into samples, and moves the lane on.
func (p *painter) finishBatch(i int) {
	l, t := &p.lanes[i], &p.tasks[i]
	blocks, extra := p.blocks[firstBlock(i):l.target], p.blocks[l.target:][:overshoot]

	unwanted := min(max(t.left-t.mcu, 0), t.batch)
	for rest := blocks[:unwanted*p.layout.blocks]; len(rest) > 0; rest = rest[p.layout.blocks:] {
		for b, member := range p.layout.member[:p.layout.blocks] {
			t.dc[member] += rest[b][0]
		}
	}
	clear(blocks[:unwanted*p.layout.blocks])
	if unwanted < t.batch {
		p.transform(t, blocks[unwanted*p.layout.blocks:], t.mcu+unwanted, t.batch-unwanted)
	}

	switch t.mcu += t.batch; {
	case t.mcu == t.right:
		clear(extra)
		t.active = false
	case t.mcu%p.interval == 0:
		clear(extra)
		p.jump(i, p.intervalStart(t.mcu))
	default:
		begun := [overshoot]block(extra)
		clear(extra)
		copy(p.blocks[firstBlock(i):], begun[:])
		l.next -= len(blocks)
		p.startBatch(i)
	}
}

func (p *painter) transform(t *task, blocks []block, mcu, mcus int) {
	column := mcu - t.row*p.frame.columns
	for i := range p.scan.count {
		c := p.scan.members[i].component
		plane, ring := &p.canvas.planes[c], &p.canvas.rings[c]
		run := blockRun{
			blocks: blocks, quant: &p.frame.components[c].quant, mcus: mcus, mcuStep: p.layout.blocks,
			dst: ring.at(column*plane.h*plane.blockSize, t.row*plane.v*plane.blockSize), stride: ring.stride,
			h: plane.h, v: plane.v, size: plane.blockSize, dc: t.dc[i], carry: -1,
		}
		run.transform()
		t.dc[i], blocks = run.dc, blocks[plane.h*plane.v:]
	}
}

// decodeLanesPortable takes one lane after another to the end of its batch (F.2.2).
func (p *painter) decodeLanesPortable() {
	for i := range p.lanes {
		for l := &p.lanes[i]; p.tasks[i].active && l.next < l.target; l.next++ {
			b := l.state / statesPerBlock
			dc, ac := &p.tables.lookups[p.layout.dc[b]], &p.tables.lookups[p.layout.ac[b]]
			l.bit = decodeBlock(&p.blocks[l.next], p.stream, min(l.bit, p.stream.end()), dc, ac)
			l.state = (b + 1) % p.layout.blocks * statesPerBlock
		}
	}
}

// decodeBlock returns the bit after the block. A run of zeros that leaves the block just ends it.
func decodeBlock(b *block, s *stream, bit int, dc, ac *lookup) int {
	ahead := s.peek(bit)
	for k, table := 0, dc; k < 64; table = ac {
		word, e := s.peek(bit), table.entry(ahead) // the lookup does not wait for the load
		value, bits, advance := e.value(word), e.step().bits(), e.step().advance()
		if e.step() == longStep {
			value, bits, advance = table.decode(word)
		}
		if bit, k, ahead = bit+bits, k+advance, word<<(bits&63); k <= 64 {
			b[zigzag[(k-1)&63]&63] = value
		}
	}
	return bit
}
