package config

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/diag"
	"github.com/stoker-ml/stoker/internal/params"
)

// parseYAML returns the file's one document as a plain tree, or nil after reporting why it cannot.
func parseYAML(text string, report *diag.Report) *yaml.Node {
	documents, err := readDocuments(text)
	switch {
	case err != nil:
		reportSyntax(text, err, report)
	case len(documents) == 0:
		report.Add(nil, "the file is empty", "stoker init NAME writes a pipeline to start from")
	case len(documents) > 1:
		report.Add(documents[1], "a second YAML document starts here", "keep one pipeline in a file")
	case documents[0].Kind != yaml.MappingNode:
		report.Add(documents[0], "a pipeline is a mapping with the keys source, graph and outputs", "stoker init NAME writes one to start from")
	default:
		return expandAliases(documents[0])
	}
	return nil
}

func readDocuments(text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		// Only decoding to plain values makes the library refuse alias bombs, cycles and repeated keys.
		var plain any
		if err := document.Decode(&plain); err != nil {
			return nil, err
		}
		if plain != nil {
			documents = append(documents, document.Content[0])
		}
	}
}

// expandAliases copies a tree, replacing aliases and merge keys by what they stand for.
func expandAliases(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return expandAliases(node.Alias)
	}
	expanded := *node
	expanded.Content = nil
	for _, child := range node.Content {
		expanded.Content = append(expanded.Content, expandAliases(child))
	}
	at := slices.IndexFunc(expanded.Content, func(child *yaml.Node) bool { return child.Tag == "!!merge" })
	if node.Kind != yaml.MappingNode || at < 0 || at%2 != 0 {
		return &expanded
	}
	merged := []*yaml.Node{expanded.Content[at+1]}
	if merged[0].Kind == yaml.SequenceNode {
		merged = merged[0].Content
	}
	expanded.Content = slices.Delete(expanded.Content, at, at+2)
	for _, mapping := range merged {
		for pair := range slices.Chunk(mapping.Content, 2) {
			if params.Lookup(&expanded, pair[0].Value) == nil {
				expanded.Content = append(expanded.Content, pair...)
			}
		}
	}
	return &expanded
}

var (
	libraryError   = regexp.MustCompile(`^yaml: (?:unmarshal errors:\s+)?(?:line (\d+): )?(.*)`)
	bracedInFlow   = regexp.MustCompile(`[\[{,][^"'#]*?(\$\{(\w+)\})`)
	tabIndentation = regexp.MustCompile(`^ *\t`)
)

// searchedLines bounds the search for a syntax error's line.
const searchedLines = 100

func reportSyntax(text string, err error, report *diag.Report) {
	parts := libraryError.FindStringSubmatch(err.Error())
	if parts == nil {
		report.Add(nil, err.Error(), "")
		return
	}
	// The library names the line where the enclosing block began. The mistake is on the first line that provokes the error.
	lines := strings.SplitAfter(text, "\n")
	named, _ := strconv.Atoi(parts[1])
	named = min(max(named, 1), len(lines))
	line := named
	for end := named; end <= min(named+searchedLines, len(lines)); end++ {
		if _, err := readDocuments(strings.Join(lines[:end], "")); err != nil && strings.Contains(err.Error(), parts[2]) {
			line = end
			break
		}
	}
	source := lines[line-1]
	at := &yaml.Node{Line: line, Column: len(source) - len(strings.TrimLeft(source, " ")) + 1}
	message, suggestion := "not valid YAML: "+parts[2], "check the indentation, the brackets and the space after each colon"
	if match := bracedInFlow.FindStringSubmatchIndex(source); match != nil {
		at.Column, at.Value = utf8.RuneCountInString(source[:match[2]])+1, source[match[2]:match[3]]
		message, suggestion = "YAML forbids a bare "+at.Value+" inside brackets", "write $"+source[match[4]:match[5]]
	} else if tabIndentation.MatchString(source) {
		suggestion = "indent with spaces; YAML forbids tabs there"
	} else if strings.Contains(parts[2], "already defined") {
		suggestion = `remove one of them, or begin a new step with "- op:"`
	}
	report.Add(at, message, suggestion)
}
