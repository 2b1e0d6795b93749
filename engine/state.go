package engine

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/stoker-ml/stoker/internal/contract"
	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/order"
	"github.com/stoker-ml/stoker/internal/plan"
)

const stateVersion = 1

// state is the stored form of a position. It is JSON, so that people and scripts can read it.
type state struct {
	Version int `json:"stoker_state"`
	Position
	// Layout is how the run was cut into batches. It does not restrict how it may go on.
	Layout       layout       `json:"layout"`
	Fingerprints fingerprints `json:"fingerprints"`
	// Params holds what Set changed.
	Params map[string]string `json:"params,omitempty"`
	Skips  skips             `json:"skips,omitzero"`
}

// skips is how many samples a rank has skipped in the epoch. It holds only for that rank of that many.
type skips struct {
	Rank  int `json:"rank"`
	Count int `json:"count"`
}

type layout struct {
	WorldSize int    `json:"world_size"`
	BatchSize int    `json:"batch_size"`
	LastBatch string `json:"last_batch"`
}

// fingerprints identify everything that decides which bytes come at a position.
type fingerprints struct {
	Samples  int    `json:"samples"`
	Seed     int64  `json:"seed,string"` // as text, since other JSON readers round large numbers
	Keys     string `json:"keys"`
	Labels   string `json:"labels"`
	Sampling string `json:"sampling"`
	Graph    string `json:"graph"`
}

// fingerprint leaves out the graph, which Set may change. Of a stream, nothing is known in advance.
func (s *setup) fingerprint(dataset contract.Dataset, sampler *order.Sampler) fingerprints {
	if s.streamed != nil {
		return fingerprints{Seed: s.plan.Settings.Seed}
	}
	keys, labels := xxh3.New(), xxh3.New()
	var buffer []byte
	summarizer, summarizes := dataset.(contract.Summarizer)
	for i := 0; i < dataset.Len(); {
		samples, label := 0, uint64(0)
		if summarizes {
			samples, label = summarizer.Summarize(i)
		}
		if buffer = append(append(buffer[:0], dataset.Key(i)...), 0); samples > 0 {
			buffer = binary.AppendUvarint(buffer, uint64(samples))
		} else {
			samples, label = 1, uint64(dataset.Label(i))
		}
		_, _ = keys.Write(buffer) // hashes do not fail
		_, _ = labels.Write(binary.AppendVarint(buffer[:0], int64(label)))
		i += samples
	}
	return fingerprints{
		Samples: dataset.Len(), Seed: s.plan.Settings.Seed,
		Keys: hex(keys.Sum64()), Labels: hex(labels.Sum64()), Sampling: hex(sampler.Fingerprint()),
	}
}

func (f fingerprints) withGraph(p *plan.Plan) fingerprints {
	f.Graph = hex(p.Fingerprint())
	return f
}

func hex(hash uint64) string { return fmt.Sprintf("%016x", hash) }

func (f fingerprints) differences(saved fingerprints) []string {
	var found []string
	note := func(differs bool, format string, args ...any) {
		if differs {
			found = append(found, fmt.Sprintf(format, args...))
		}
	}
	sameCount := f.Samples == saved.Samples
	note(!sameCount, "the keys (%d samples then, %d now)", saved.Samples, f.Samples)
	note(sameCount && f.Keys != saved.Keys, "the keys (files were renamed or reordered)")
	note(sameCount && f.Labels != saved.Labels, "the labels")
	note(f.Seed != saved.Seed, "the seed (%d then, %d now)", saved.Seed, f.Seed)
	note(sameCount && f.Sampling != saved.Sampling, "the sampling (shuffle, subset, weights, repeat, epoch_size or group_by_length, the lengths, or the blocks that a shuffle interleaves)")
	note(f.Graph != saved.Graph, "the graph (steps, parameters or outputs)")
	return found
}

// State saves the position after the last batch that the trainer received, in under 1 kB of JSON.
// Any rank's state restores all ranks.
func (l *Loader) State() []byte {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	schedule := l.config.Schedule
	saved := state{
		Version: stateVersion, Position: l.position, Fingerprints: l.fingerprints.withGraph(l.setup.plan), Params: l.changes,
		Layout: layout{l.setup.process.WorldSize, schedule.BatchSize, string(schedule.LastBatch)},
	}
	if count := l.skippedInEpoch(); count > 0 {
		saved.Skips = skips{l.setup.process.Rank, count}
	}
	encoded, _ := json.Marshal(saved) // plain numbers and text always encode
	return encoded
}

// Restore makes the next Epoch go on from a state, or from the lowest of several.
// The worker count, device, batch size and world size may all have changed since.
func (l *Loader) Restore(states ...[]byte) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.running || l.closed || len(states) == 0 {
		return fault.Errorf(InvalidPipeline, "Restore needs a state and an open loader, and must be called outside the loop over an epoch")
	}
	var lowest state
	var lowestSetup *setup
	ownSkips := map[Position]int{}
	for i, encoded := range states {
		saved, planned, err := l.decodeState(encoded)
		if err != nil {
			return err
		}
		if saved.Skips.Count > 0 && saved.Skips.Rank == l.setup.process.Rank && saved.Layout.WorldSize == l.setup.process.WorldSize {
			ownSkips[saved.Position] = saved.Skips.Count
		}
		if i == 0 || cmp.Or(cmp.Compare(saved.Epoch, lowest.Epoch), cmp.Compare(saved.Offset, lowest.Offset), cmp.Compare(saved.Step, lowest.Step)) < 0 {
			lowest, lowestSetup = saved, planned
		}
	}
	l.stopStream()
	if err := l.adopt(lowestSetup, lowest.Params); err != nil {
		return err
	}
	l.position, l.lately, l.begun, l.failure = lowest.Position, ownSkips[lowest.Position], false, nil
	return nil
}

// decodeState returns a state, and the plan that it goes on with.
func (l *Loader) decodeState(encoded []byte) (saved state, planned *setup, err error) {
	switch err := json.Unmarshal(encoded, &saved); {
	case saved.Version > stateVersion:
		return saved, nil, fault.Errorf(InvalidPipeline, "the state has version %d, from a newer release of Stoker; this one reads up to %d", saved.Version, stateVersion)
	case err != nil || saved.Version < 1 || min(saved.Epoch, saved.Offset, saved.Step) < 0:
		return saved, nil, fault.Errorf(InvalidPipeline, "this is not a state that Stoker saved, or it is damaged")
	}
	if planned, err = l.withChanges(saved.Params); err != nil {
		return saved, nil, err
	}
	if differences := l.fingerprints.withGraph(planned.plan).differences(saved.Fingerprints); len(differences) > 0 {
		if !l.setup.forceResume {
			return saved, nil, fault.Errorf(InvalidPipeline,
				"the state is from a run that differs in %s; to take its position anyway, use --force-resume (ForceResume in Go, force_resume in Python)", strings.Join(differences, ", "))
		}
		l.setup.log.Warn("resuming from a different run", "differences", strings.Join(differences, ", "))
	}
	return saved, planned, nil
}
