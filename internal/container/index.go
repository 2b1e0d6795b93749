package container

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stoker-ml/stoker/internal/tensor"
)

// index is what one pass over a shard learns. Index files store it by its fields' names.
type index struct {
	Name    string
	Size    int64
	Version string
	// Head is a hash of the first bytes, which tells apart files of one name and size.
	Head        uint64
	Compression compression
	Samples     int
	// Damage says why the pass ended early. It counts as one more sample, which is bad.
	Damage string

	// Labels has a class, noLabel, or firstNamed-i for LabelNames[i], for each sample. It is empty without a label field.
	Labels     []int32
	LabelNames []string
	// Classes is the names that the shard itself gives to the classes.
	Classes []string

	// Offsets and Sizes locate each member or record in the uncompressed shard.
	Offsets []int64
	Sizes   []uint32

	// A tar's sample i has the key that ends at KeyEnds[i], and the members that end at MemberEnds[i].
	Keys                string
	KeyEnds, MemberEnds []uint32
	// Suffixes has an index into SuffixNames for each member.
	Suffixes    []uint32
	SuffixNames []string

	Groups []rowGroup
}

// rowGroup is the size of one Parquet row group. Bytes counts the columns in use, uncompressed.
type rowGroup struct {
	Number, Rows int
	Bytes        int64
}

const (
	noLabel    = -2 // Hugging Face writes -1 for a label that is withheld
	firstNamed = -3

	maxClassName = 256
	// maxValue is the most that a member or a record may hold, and maxShardSamples the most samples in a shard.
	maxValue        = 1 << 30
	maxShardSamples = 1 << 26
)

// len is the number of samples, counting damage as one.
func (x *index) len() int {
	if x.Damage != "" {
		return x.Samples + 1
	}
	return x.Samples
}

func (x *index) key(row int) string {
	switch {
	case row >= x.Samples:
		return x.Name + ":damaged"
	case x.KeyEnds == nil:
		return fmt.Sprintf("%s:%d", x.Name, row)
	}
	from, to := span(x.KeyEnds, row)
	return x.Keys[from:to]
}

// members is the range of a sample's entries in Offsets and Sizes.
func (x *index) members(row int) (from, to int) {
	if x.MemberEnds == nil {
		return row, row + 1
	}
	return span(x.MemberEnds, row)
}

func span(ends []uint32, i int) (from, to int) {
	if i > 0 {
		from = int(ends[i-1])
	}
	return from, int(ends[i])
}

func (x *index) memory() int64 {
	bytes := len(x.Keys) + 8*len(x.Offsets) + 16*len(x.Groups) +
		4*(len(x.Labels)+len(x.Sizes)+len(x.KeyEnds)+len(x.MemberEnds)+len(x.Suffixes))
	for _, name := range slices.Concat(x.LabelNames, x.SuffixNames) {
		bytes += 16 + len(name)
	}
	return int64(bytes)
}

// trim gives back what appending left spare.
func (x *index) trim() {
	x.Labels, x.Offsets, x.Sizes = slices.Clone(x.Labels), slices.Clone(x.Offsets), slices.Clone(x.Sizes)
}

// sound reports whether the tables agree with each other, so that using them cannot panic.
func (x *index) sound() bool {
	rows := 0
	for _, group := range x.Groups {
		if rows += group.Rows; group.Rows <= 0 || group.Rows > maxShardSamples || group.Bytes < 0 {
			return false
		}
	}
	ascends := func(ends []uint32, last int) bool {
		return len(ends) == x.Samples && slices.IsSorted(ends) && int(ends[len(ends)-1]) == last
	}
	switch members := len(x.Offsets); {
	case len(x.Sizes) != members, x.Labels != nil && len(x.Labels) != x.Samples,
		slices.ContainsFunc(x.Labels, func(label int32) bool { return firstNamed-int(label) >= len(x.LabelNames) }),
		slices.ContainsFunc(x.Offsets, func(offset int64) bool { return offset < 0 || offset > maxShardBytes }):
		return false
	case x.KeyEnds == nil:
		return x.MemberEnds == nil && members+rows == x.Samples && members*rows == 0
	default:
		return x.Samples > 0 && ascends(x.KeyEnds, len(x.Keys)) && ascends(x.MemberEnds, members) &&
			len(x.Suffixes) == members && members > 0 && int(slices.Max(x.Suffixes)) < len(x.SuffixNames)
	}
}

// names numbers distinct strings in the order in which they come.
type names struct {
	list    []string
	numbers map[string]int
}

func (n *names) number(name string) int {
	number, known := n.numbers[name]
	if !known {
		if n.numbers == nil {
			n.numbers = map[string]int{}
		}
		number, name = len(n.list), strings.Clone(name)
		n.list, n.numbers[name] = append(n.list, name), number
	}
	return number
}

// labeller turns the values of the label field into entries of an index.
type labeller struct {
	names
	field *Field
	array tensor.Array
}

func (l *labeller) label(v value) int32 {
	if l.field.convert(v, &l.array) == nil {
		if class := tensor.View[int64](l.array.Data)[0]; class > noLabel && class <= math.MaxInt32 {
			return int32(class)
		}
		return noLabel
	}
	asText := Field{Kind: tensor.TextKind, Key: l.field.Key}
	if asText.convert(v, &l.array) != nil {
		return noLabel
	}
	name := strings.TrimSpace(string(l.array.Data))
	if name == "" || len(name) > maxClassName || !utf8.ValidString(name) {
		return noLabel
	}
	return int32(firstNamed - l.number(name))
}
