package config

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/diag"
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
		return expandAliases(documents[0], report)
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
		if document.Content[0].Tag != "!!null" {
			documents = append(documents, document.Content[0])
		}
	}
}

var (
	libraryError   = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)
	bracedInFlow   = regexp.MustCompile(`[\[{,][^"'#]*?(\$\{(\w+)\})`)
	noBreakSpace   = regexp.MustCompile(`^([ -]*(?:\w+:)?)\x{a0}`)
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
	message, suggestion := "not valid YAML: "+parts[2], syntaxAdvice(source, parts[2])
	if match := bracedInFlow.FindStringSubmatchIndex(source); match != nil {
		at.Column, at.Value = utf8.RuneCountInString(source[:match[2]])+1, source[match[2]:match[3]]
		message, suggestion = "YAML forbids a bare "+at.Value+" inside brackets", "write $"+source[match[4]:match[5]]
	}
	// Text pasted from a web page has these, and the library stumbles only on a later line.
	for i, earlier := range lines[:line] {
		if before := noBreakSpace.FindStringSubmatch(earlier); before != nil {
			at = &yaml.Node{Line: i + 1, Column: utf8.RuneCountInString(before[1]) + 1}
			message, suggestion = "YAML does not take this no-break space for a space", "type an ordinary space"
			break
		}
	}
	report.Add(at, message, suggestion)
}

// syntaxAdvice guesses the cause of the library's complaint about a line.
func syntaxAdvice(line, complaint string) string {
	switch {
	case tabIndentation.MatchString(line):
		return "indent with spaces; YAML forbids tabs there"
	case strings.HasPrefix(line, "```"):
		return "remove Markdown's ``` lines"
	case strings.Contains(complaint, "UTF-8"), strings.Contains(complaint, "control characters"):
		return "a pipeline is text; save it as UTF-8"
	case strings.Contains(complaint, "anchor"), strings.Contains(line, " *"):
		return "a value that begins with * is an alias: define it above with &, or put the value in quotes"
	case strings.Contains(line, `"`) && strings.Contains(line, `\`):
		return "a backslash is an escape inside double quotes; use single quotes, or forward slashes"
	}
	return "check the indentation, the brackets and the space after each colon"
}
