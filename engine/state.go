package engine

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/stoker-ml/stoker/executor"
	"github.com/stoker-ml/stoker/internal/fault"
)

const stateVersion = 1

// state is the stored form of a position. It is JSON, so that people and scripts can read it.
type state struct {
	Version int `json:"stoker_state"`
	Position
	// Layout is how the run was cut into batches. It does not restrict how it may go on.
	Layout       layout       `json:"layout"`
	Fingerprints fingerprints `json:"fingerprints"`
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

func fingerprint(config executor.Config) fingerprints {
	keys, labels := xxh3.New(), xxh3.New()
	var buffer []byte
	for i := range config.Dataset.Len() {
		buffer = append(append(buffer[:0], config.Dataset.Key(i)...), 0)
		_, _ = keys.Write(buffer) // hashes do not fail
		_, _ = labels.Write(binary.AppendVarint(buffer[:0], int64(config.Dataset.Label(i))))
	}
	hex := func(hash uint64) string { return fmt.Sprintf("%016x", hash) }
	return fingerprints{
		Samples: config.Dataset.Len(), Seed: config.Plan.Settings.Seed,
		Keys: hex(keys.Sum64()), Labels: hex(labels.Sum64()),
		Sampling: hex(config.Sampler.Fingerprint()), Graph: hex(xxh3.HashString(config.Plan.Canonical())),
	}
}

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
	note(sameCount && f.Sampling != saved.Sampling, "the sampling (shuffle, subset, weights, repeat or epoch_size)")
	note(f.Graph != saved.Graph, "the graph (steps, parameters or outputs)")
	return found
}

// State saves the position after the last batch that the trainer received, in under 1 kB of JSON.
// Any rank's state restores all ranks.
func (l *Loader) State() []byte {
	schedule := l.config.Schedule
	encoded, _ := json.Marshal(state{ // plain numbers and text always encode
		Version: stateVersion, Position: l.Position(), Fingerprints: l.fingerprints,
		Layout: layout{l.setup.process.WorldSize, schedule.BatchSize, string(schedule.LastBatch)},
	})
	return encoded
}

// Restore makes the next Epoch go on from a state, or from the lowest of several.
// The worker count, device, batch size and world size may all have changed since.
func (l *Loader) Restore(states ...[]byte) error {
	positions := make([]Position, len(states))
	for i, encoded := range states {
		var err error
		if positions[i], err = l.decodeState(encoded); err != nil {
			return err
		}
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.running || len(states) == 0 {
		return fault.Errorf(InvalidPipeline, "Restore needs a state, and must be called outside the loop over an epoch")
	}
	l.stopStream()
	l.position = slices.MinFunc(positions, func(a, b Position) int {
		return cmp.Or(cmp.Compare(a.Epoch, b.Epoch), cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Step, b.Step))
	})
	l.begun, l.failure = false, nil
	return nil
}

func (l *Loader) decodeState(encoded []byte) (Position, error) {
	var saved state
	err := json.Unmarshal(encoded, &saved)
	switch {
	case saved.Version > stateVersion:
		return Position{}, fault.Errorf(InvalidPipeline, "the state has version %d, from a newer release of Stoker; this one reads up to %d", saved.Version, stateVersion)
	case err != nil || saved.Version < 1 || min(saved.Epoch, saved.Offset, saved.Step) < 0:
		return Position{}, fault.Errorf(InvalidPipeline, "this is not a state that Stoker saved, or it is damaged")
	}
	if differences := l.fingerprints.differences(saved.Fingerprints); len(differences) > 0 {
		if !l.setup.forceResume {
			return Position{}, fault.Errorf(InvalidPipeline,
				"the state is from a run that differs in %s; --force-resume or engine.ForceResume takes its position anyway", strings.Join(differences, ", "))
		}
		l.setup.log.Warn("resuming from a different run", "differences", strings.Join(differences, ", "))
	}
	return saved.Position, nil
}
