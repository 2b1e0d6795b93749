package order

import (
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/sizing"
)

// LastBatch is the rule for an epoch that does not fill its last step.
type LastBatch string

// The rules.
const (
	Partial LastBatch = "partial" // shorter batches, as many on every rank
	Drop    LastBatch = "drop"    // the remainder is left out
	Pad     LastBatch = "pad"     // filled with samples that are not valid
	Uneven  LastBatch = "uneven"  // shorter batches, and none on ranks that get nothing
)

// Position is a place in a run. It is the same on every rank, and means the same at any world size or batch size.
type Position struct {
	// Epoch counts from 0.
	Epoch int `json:"epoch"`
	// Offset is how many samples of the epoch all ranks together have received.
	Offset int `json:"offset"`
	// Step is how many steps were taken since the start of the run, across epochs.
	Step int `json:"step"`
}

// NextEpoch is the start of the following epoch.
func (p Position) NextEpoch() Position { return Position{Epoch: p.Epoch + 1, Step: p.Step} }

// Schedule deals an epoch's order out to ranks. Each step takes the next run of positions and deals it like cards.
type Schedule struct {
	EpochSize, BatchSize int
	Rank, WorldSize      int
	LastBatch            LastBatch
}

// Step is one rank's part of one step.
type Step struct {
	At, Next Position
	// Slots is the batch's length, and zero if this rank has no batch. Those after the first Samples are padding.
	Slots, Samples int
}

// Check reports an epoch that cannot be dealt by the rule.
func (s Schedule) Check() error {
	switch global := s.BatchSize * s.WorldSize; {
	case s.LastBatch == Drop && s.EpochSize < global:
		return fault.Errorf(fault.InvalidPipeline,
			"last_batch: drop leaves nothing of %d samples when a step takes %d; lower batch_size, or use last_batch: partial or pad", s.EpochSize, global)
	case s.LastBatch == Partial && sizing.CeilDiv(s.EpochSize, global)*s.WorldSize > s.EpochSize:
		return fault.Errorf(fault.InvalidPipeline,
			"%d samples cannot give %d ranks equally many batches of 1 to %d; use last_batch: pad, drop or uneven, fewer ranks, or a larger batch_size",
			s.EpochSize, s.WorldSize, s.BatchSize)
	}
	return nil
}

// StepAt returns the step that starts at a position.
func (s Schedule) StepAt(at Position) Step {
	global, left := s.BatchSize*s.WorldSize, s.EpochSize-at.Offset
	if s.exhausted(left) {
		return Step{At: at, Next: at.NextEpoch()}
	}
	taken := min(left, global)
	if s.LastBatch == Partial && left > global && left >= 2*s.WorldSize {
		// Leave every rank a sample for the last step. Whole rounds keep a rank's share the same at any batch size.
		taken = min(taken, (left/s.WorldSize-1)*s.WorldSize)
	}
	step := Step{At: at, Next: Position{at.Epoch, at.Offset + taken, at.Step + 1}, Samples: s.share(taken)}
	if s.exhausted(left - taken) {
		step.Next = step.Next.NextEpoch()
	}
	switch s.LastBatch {
	case Partial:
		step.Slots = max(step.Samples, 1) // a restored epoch may have fewer samples left than there now are ranks
	case Uneven:
		step.Slots = step.Samples
	default:
		step.Slots = s.BatchSize
	}
	return step
}

func (s Schedule) exhausted(left int) bool {
	return left <= 0 || s.LastBatch == Drop && left < s.BatchSize*s.WorldSize
}

// PositionOf returns the place in the epoch's order of one slot. Padding wraps around to the epoch's start.
func (s Schedule) PositionOf(step Step, slot int) int {
	return (step.At.Offset + slot*s.WorldSize + s.Rank) % s.EpochSize
}

// Batches is how many batches this rank gets from an offset to the end of the epoch.
func (s Schedule) Batches(offset int) int {
	switch left := max(s.EpochSize-offset, 0); s.LastBatch {
	case Drop:
		return left / (s.BatchSize * s.WorldSize)
	case Uneven:
		return sizing.CeilDiv(s.share(left), s.BatchSize)
	default:
		return sizing.CeilDiv(left, s.BatchSize*s.WorldSize)
	}
}

// share is how many of n dealt samples come to this rank.
func (s Schedule) share(n int) int { return sizing.CeilDiv(n-s.Rank, s.WorldSize) }
