// Package pipelines embeds the pipelines that ship with Stoker.
package pipelines

import (
	"embed"
	"strings"
)

//go:embed *.yaml
var files embed.FS

// Names lists the shipped pipelines.
func Names() []string {
	entries, _ := files.ReadDir(".") // the embedded root always exists
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".yaml")
	}
	return names
}

// Text returns the YAML of a shipped pipeline.
func Text(name string) (text string, exists bool) {
	data, err := files.ReadFile(name + ".yaml")
	return string(data), err == nil
}
