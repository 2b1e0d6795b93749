package main

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"path/filepath"
)

// writeTokens writes shards of uint16 tokens in which each token leaves few choices for the next, so that a model has something to learn.
func writeTokens(root string) error {
	const vocabulary, choices = 50257, 4
	random := rand.New(rand.NewPCG(0, 0))
	for shard, count := range []int{40_000, 26_000} {
		var file []byte
		token := 0
		for range count {
			token = (token*31 + 1 + random.IntN(choices)) % vocabulary
			file = binary.LittleEndian.AppendUint16(file, uint16(token))
		}
		if err := writeFile(filepath.Join(root, fmt.Sprintf("train-%03d.bin", shard)), file); err != nil {
			return err
		}
	}
	return nil
}
