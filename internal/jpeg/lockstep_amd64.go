package jpeg

import "unsafe"

const (
	// A round is the steps that a lane or scout takes on one load of eight bytes, if they last.
	scoutSteps   = 4
	maxRoundBits = max(laneSteps, scoutSteps) * (maxCodeBits + 15)
)

// machines lets assembly decode without branching at the end of a block. A state stands for a block of the MCU
// and the number of its next coefficient, and a step adds its advance to it. So a block's states from
// endOfBlock up are reached only by ending it, and act as the next block's first.
type machines struct {
	laneStates  [maxMCUBlocks * statesPerBlock]laneState
	laneStores  [maxMCUBlocks * statesPerBlock]laneStore
	scoutStates [maxMCUBlocks * statesPerBlock]scoutState
	layout      mcuLayout // that the states were built for

	scouts [scoutCount]scout
	marks  [scoutCount][maxMarks]mark
}

// laneState holds plain addresses. They point into the tables that hold the state, which never move.
type laneState struct {
	table uintptr // a lookup, which starts with its entries
	self  uintptr // the state to which the next advance is added
}

// laneStore is the rest of a laneState, kept apart because an address can scale a step's advance only so far.
type laneStore struct {
	place     uintptr // of the coefficient just decoded; after an end of block, of the next DC, which is yet to be stored
	blockStep uintptr // in bytes
}

// scoutState is a laneState that stores marks, not coefficients, and counts from the start of the machines.
type scoutState struct {
	table    uintptr
	self     uint32
	slotStep uint32
}

func address[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

func (t *tables) buildMachines(layout *mcuLayout) {
	if t.layout == *layout {
		return
	}
	t.layout = *layout
	for i := range layout.blocks * statesPerBlock {
		b, k := i/statesPerBlock, i%statesPerBlock
		l, store, s, self := &t.laneStates[i], &t.laneStores[i], &t.scoutStates[i], i
		*store, *s = laneStore{place: uintptr(len(block{}))}, scoutState{}
		if k > 0 && k <= len(zigzag) {
			store.place = uintptr(zigzag[k-1])
		}
		if k >= endOfBlock {
			b, k = (b+1)%layout.blocks, 0
			self, store.blockStep, s.slotStep = b*statesPerBlock, unsafe.Sizeof(block{}), uint32(unsafe.Sizeof(mark(0)))
		}
		l.self, s.self = address(&t.laneStates[self]), scoutStateOffset(self)

		ac := &t.lookups[layout.ac[b]]
		l.table = address(ac)
		if k == 0 {
			l.table = address(&t.lookups[layout.dc[b]])
		}
		if s.table = l.table; k > 0 && k+maxLeap < endOfBlock {
			s.table = address(&ac.leaps)
		}
	}
}

func scoutStateOffset(state int) uint32 {
	return uint32(unsafe.Offsetof(machines{}.scoutStates) + uintptr(state)*unsafe.Sizeof(scoutState{}))
}

// safeRounds returns how many rounds a lane can take from a bit at or near the end of the stream, or before, without leaving the padding.
func (s *stream) safeRounds(bit int) int {
	return (s.end() + 8*(padding-16) - bit) / maxRoundBits
}

// decodeLanes decodes until a lane reaches its target, or for a while.
func (p *painter) decodeLanes() {
	if !useAVX2 {
		p.decodeLanesPortable()
		return
	}
	busy, furthest := 0, 0
	for i := range p.lanes {
		if l := &p.lanes[i]; p.tasks[i].active {
			l.bit = min(l.bit, p.stream.end())
			busy, furthest = i, max(furthest, l.bit)
		}
	}
	for i := range p.lanes {
		if !p.tasks[i].active {
			p.lanes[i] = p.lanes[busy] // doing a lane's work twice over is harmless
		}
	}
	decodeLanesAVX2(&p.lanes, &p.stream.bytes[0], &p.tables.laneStates[0], p.blocks, p.stream.safeRounds(furthest))
}
