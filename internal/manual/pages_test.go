package manual

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

var checkout = get(filepath.Abs("../.."))

type page struct {
	path           string // under the checkout
	blocks         []block
	links, anchors []string
}

type block struct {
	place                string // path:line
	language, note, code string
}

func (b block) untested() bool { return strings.HasPrefix(b.note, "untested: ") }

func pages() (all []page) {
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		for _, path := range get(filepath.Glob(filepath.Join(checkout, pattern))) {
			all = append(all, readPage(get(filepath.Rel(checkout, path))))
		}
	}
	return all
}

// examples returns the manual's blocks that can be tested in one language.
func examples(t *testing.T, language string) (found []block) {
	for _, page := range pages() {
		for _, block := range page.blocks {
			if block.language == language && !block.untested() {
				found = append(found, block)
			}
		}
	}
	if found == nil {
		t.Fatalf("found no %s examples", language)
	}
	return found
}

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

func readPage(path string) page {
	p, source := page{path: path}, get(os.ReadFile(filepath.Join(checkout, path)))
	place := func(node ast.Node) string {
		return fmt.Sprintf("%s:%d", path, 1+strings.Count(string(source[:node.Lines().At(0).Start]), "\n"))
	}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	must(ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			title := strings.ToLower(string(node.Lines().Value(source)))
			p.anchors = append(p.anchors, strings.ReplaceAll(notInAnchors.ReplaceAllString(title, ""), " ", "-"))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.CodeBlock:
			p.blocks = append(p.blocks, block{place: place(node)})
		case *ast.FencedCodeBlock:
			found := block{place: place(node), code: string(node.Lines().Value(source))}
			if node.Info != nil {
				found.language, found.note, _ = strings.Cut(string(node.Info.Value(source)), " ")
			}
			p.blocks = append(p.blocks, found)
		}
		return ast.WalkContinue, nil
	}))
	return p
}

func TestEveryBlockIsClassified(t *testing.T) {
	languages := []string{"yaml", "sh", "console", "go", "python", "json", "text"}
	for _, page := range pages() {
		for _, block := range page.blocks {
			if !slices.Contains(languages, block.language) || block.note != "" && !block.untested() {
				t.Errorf(`%s: begin the block with one of %v, and then "untested: REASON" if it cannot run`, block.place, languages)
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	all, linked := pages(), map[string]bool{"README.md": true}
	for _, page := range all {
		for _, link := range page.links {
			address := get(url.Parse(link))
			if address.IsAbs() {
				continue
			}
			target := page.path
			if address.Path != "" {
				target = filepath.Join(filepath.Dir(page.path), address.Path)
			}
			linked[target] = linked[target] || page.path == "README.md"
			if _, err := os.Stat(filepath.Join(checkout, target)); err != nil {
				t.Errorf("%s: %s leads to no file", page.path, link)
			} else if address.Fragment != "" && !slices.Contains(readPage(target).anchors, address.Fragment) {
				t.Errorf("%s: %s leads to no heading", page.path, link)
			}
		}
	}
	for _, page := range all {
		if !linked[page.path] {
			t.Errorf("the README has no link to %s", page.path)
		}
	}
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}
