package params

import (
	"fmt"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"gopkg.in/yaml.v3"

	"github.com/stoker-ml/stoker/internal/diag"
)

var urlScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]+://`)

// set decodes node into value, which is the parameter or one of its elements.
func (p Param) set(value reflect.Value, node *yaml.Node, folder string) error {
	switch {
	case value.Type() == reflect.TypeFor[*yaml.Node]():
		value.Set(reflect.ValueOf(node))
		return nil
	case node.Tag == Unresolved:
		return p.wrong(node)
	case value.Addr().Type().Implements(reflect.TypeFor[Unmarshaler]()):
		return value.Addr().Interface().(Unmarshaler).UnmarshalParam(reparse(node), folder)
	case value.Kind() == reflect.Slice:
		return p.setList(value, reparse(node), folder)
	case value.Kind() == reflect.Map:
		return p.setMap(value, reparse(node), folder)
	case node.Kind != yaml.ScalarNode:
		return p.wrong(node)
	case p.Default == "auto" && value.CanInt() && strings.EqualFold(node.Value, "auto"):
		value.SetZero()
		return nil
	case !p.setScalar(value, node, folder):
		return p.wrong(node)
	}
	return nil
}

// reparse gives substituted text the structure that it spells, at the place where it is used.
func reparse(node *yaml.Node) *yaml.Node {
	var document yaml.Node
	if node.Kind != yaml.ScalarNode || node.Tag != FromCaller && node.Tag != FromFile ||
		yaml.Unmarshal([]byte(node.Value), &document) != nil || len(document.Content) == 0 || document.Content[0].Kind == yaml.ScalarNode {
		return node
	}
	parsed := document.Content[0]
	for _, part := range append([]*yaml.Node{parsed}, parsed.Content...) {
		part.Line, part.Column, part.Tag = node.Line, node.Column, node.Tag
	}
	return parsed
}

func (p Param) setList(list reflect.Value, node *yaml.Node, folder string) error {
	items := node.Content
	if node.Kind == yaml.ScalarNode {
		items = []*yaml.Node{node}
	}
	lengths := p.tagList("len")
	if node.Kind == yaml.MappingNode || len(lengths) > 0 && !slices.Contains(lengths, strconv.Itoa(len(items))) {
		return p.wrong(node)
	}
	decoded := reflect.MakeSlice(list.Type(), len(items), len(items))
	for i, item := range items {
		if item.Kind != yaml.ScalarNode && p.tag("accepts") == "" {
			return &Mistake{at: item, Message: p.Name + " cannot hold a list or a mapping", Suggestion: p.Name + " takes " + p.Accepts()}
		}
		if err := p.set(decoded.Index(i), item, folder); err != nil {
			return err
		}
	}
	list.Set(decoded)
	return nil
}

func (p Param) setMap(table reflect.Value, node *yaml.Node, folder string) error {
	if node.Kind != yaml.MappingNode {
		return p.wrong(node)
	}
	table.Set(reflect.MakeMap(table.Type()))
	for pair := range slices.Chunk(node.Content, 2) {
		element := reflect.New(table.Type().Elem()).Elem()
		if err := p.set(element, pair[1], folder); err != nil {
			return err
		}
		table.SetMapIndex(reflect.ValueOf(pair[0].Value), element)
	}
	return nil
}

func (p Param) setScalar(value reflect.Value, node *yaml.Node, folder string) bool {
	text := node.Value
	switch target := value.Addr().Interface().(type) {
	case *Path:
		if urlScheme.MatchString(text) {
			*target = Path(text)
			return true
		}
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(text, "~/") {
			text = filepath.Join(home, text[1:])
		}
		if node.Tag != FromCaller && !filepath.IsAbs(text) {
			text = filepath.Join(folder, text)
		}
		path, err := filepath.Abs(text)
		*target = Path(path)
		return err == nil && node.Value != ""
	case *Bytes:
		size, err := humanize.ParseBytes(text)
		*target = Bytes(size)
		return err == nil && size > 0 && size <= math.MaxInt64 && !strings.Contains(text, ",")
	case *bool:
		plain := yaml.Node{Kind: yaml.ScalarNode, Value: strings.ToLower(text)}
		return text != "" && plain.Decode(target) == nil
	case *float64:
		// Rationals allow 3/4, which is how aspect ratios are usually written, and have no NaN.
		exact, parsed := new(big.Rat).SetString(text)
		if parsed {
			*target, _ = exact.Float64()
		}
		return parsed && !math.IsInf(*target, 0) && p.inBounds(*target)
	}
	if value.CanInt() {
		number, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
		value.SetInt(number)
		return err == nil && p.inBounds(float64(number))
	}
	choices := p.tagList("enum")
	if len(choices) > 0 {
		text = strings.ToLower(text)
	}
	value.SetString(text)
	return len(choices) == 0 || slices.Contains(choices, text)
}

func (p Param) inBounds(number float64) bool {
	bound := func(name string) float64 {
		limit, err := strconv.ParseFloat(p.tag(name), 64)
		if err != nil {
			return math.NaN() // no bound: every comparison below is false
		}
		return limit
	}
	outside := number < bound("min") || number <= bound("above") || number > bound("max")
	return !outside
}

func (p Param) wrong(node *yaml.Node) error {
	mistake := &Mistake{at: node, Suggestion: p.Name + " takes " + p.Accepts()}
	switch node.Kind {
	case yaml.SequenceNode:
		mistake.Message = fmt.Sprintf("%s cannot be a list of %d", p.Name, len(node.Content))
	case yaml.MappingNode:
		mistake.Message = p.Name + " cannot be a mapping"
	default:
		mistake.Message = fmt.Sprintf("%s cannot be %q", p.Name, node.Value)
	}
	if nearest := diag.Nearest(node.Value, p.tagList("enum")); nearest != "" {
		mistake.Suggestion = fmt.Sprintf("did you mean %q?", nearest)
	}
	if p.field.Type.Kind() == reflect.Slice && strings.Contains(node.Value, ",") {
		mistake.Suggestion = fmt.Sprintf("a list goes in square brackets: [%s]", strings.Trim(node.Value, "()"))
	}
	if strings.HasPrefix(node.Value, "(") && !strings.HasSuffix(node.Value, ")") { // inside braces, YAML has cut a tuple at its comma
		mistake.Suggestion = "a list goes in square brackets"
	}
	return mistake
}
