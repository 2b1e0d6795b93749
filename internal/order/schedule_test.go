package order

import (
	"slices"
	"testing"
)

// deal returns the valid positions of each step on one rank, and checks each batch's length.
func deal(t *testing.T, s Schedule, offset int) (steps [][]int) {
	batches := 0
	for at := (Position{Offset: offset}); at.Epoch == 0; {
		step := s.StepAt(at)
		var positions []int
		for slot := range step.Samples {
			positions = append(positions, s.PositionOf(step, slot))
		}
		full := s.LastBatch == Drop || s.LastBatch == Pad
		if step.Slots > s.BatchSize || full && step.Slots > 0 && step.Slots < s.BatchSize || !full && offset == 0 && step.Slots != step.Samples {
			t.Fatalf("%+v has the step %+v", s, step)
		}
		steps, at, batches = append(steps, positions), step.Next, batches+min(step.Slots, 1)
	}
	first := s
	if first.Rank = 0; batches != s.Batches(offset) || s.LastBatch != Uneven && batches != first.Batches(offset) {
		t.Fatalf("%+v from %d has %d batches, but promised %d, and %d on rank 0", s, offset, batches, s.Batches(offset), first.Batches(offset))
	}
	return steps
}

func checkSchedule(t *testing.T, s Schedule, offset int) {
	global, end := s.BatchSize*s.WorldSize, s.EpochSize
	if s.LastBatch == Drop {
		end -= (end - offset) % global
	}
	for s.Rank = 0; s.Rank < s.WorldSize; s.Rank++ {
		var want []int
		for position := offset + s.Rank; position < end; position += s.WorldSize {
			want = append(want, position)
		}
		steps := deal(t, s, offset)
		if got := slices.Concat(steps...); !slices.Equal(got, want) {
			t.Fatalf("%+v from %d gives %v, want %v", s, offset, got, want)
		}
		for k := range len(steps) - 2 {
			if !slices.Equal(steps[k], want[k*s.BatchSize:][:s.BatchSize]) {
				t.Fatalf("%+v from %d has %v in step %d", s, offset, steps[k], k)
			}
		}
	}
}

func TestEverySmallSchedule(t *testing.T) {
	for _, rule := range []LastBatch{Partial, Drop, Pad, Uneven} {
		for n := range 30 * 6 * 5 {
			s := Schedule{EpochSize: 1 + n%30, BatchSize: 1 + n/30%6, WorldSize: 1 + n/180, LastBatch: rule}
			possible := rule == Pad || rule == Uneven || rule == Drop && s.EpochSize >= s.BatchSize*s.WorldSize
			for batches := 1; rule == Partial && batches*s.WorldSize <= s.EpochSize; batches++ {
				possible = possible || s.EpochSize <= batches*s.WorldSize*s.BatchSize
			}
			if err := s.Check(); (err == nil) != possible {
				t.Fatalf("%+v: Check gives %v", s, err)
			}
			for offset := 0; possible && offset < s.EpochSize; offset++ {
				checkSchedule(t, s, offset)
			}
		}
	}
}
