package container

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/parquet-go/parquet-go"
	"github.com/tidwall/gjson"

	"github.com/stoker-ml/stoker/internal/fault"
	"github.com/stoker-ml/stoker/internal/tensor"
)

// Parquet is Apache Parquet, with a sample in each row.
func Parquet() Format {
	footers, _ := lru.New[*shard, *parquet.File](keptFooters) // the size is valid
	return &parquetFormat{footers}
}

type parquetFormat struct {
	footers *lru.Cache[*shard, *parquet.File]
}

const (
	keptFooters = 32
	// Arrow's writers end a page at about 1 MiB, but look at its size only once in 1,024 rows.
	pageBytes, pageRows = 1 << 20, 1024
	// rowOverhead is about what a row's cells take in a chunk. It helps to decide the order of a shuffle.
	rowOverhead = 80
)

func (*parquetFormat) name() string { return "parquet" }

func (*parquetFormat) locate(_ *shard, row int) string { return fmt.Sprintf("row %d", row) }

// recovered turns a panic of the library, which damaged files can cause, into an error.
func recovered(err *error) {
	if cause := recover(); cause != nil {
		*err = fault.Corrupt.Errorf("it cannot be decoded: %v", cause)
	}
}

func openParquet(ctx context.Context, s *shard) (_ *parquet.File, err error) {
	defer recovered(&err)
	buffer := streamBuffer
	if s.remote() {
		buffer = partSize / 4
	}
	file, err := parquet.OpenFile(shardReader{ctx, s}, s.entry.Size, parquet.ReadBufferSize(buffer),
		parquet.SkipMagicBytes(true), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged(err, "its footer")
	}
	return file, nil
}

// columnFor finds the leaf column that a field is read from. A name may stand for a list, or for a struct with bytes.
func columnFor(s *shard, file *parquet.File, field *Field) (*parquet.Column, error) {
	byName := map[string]*parquet.Column{}
	var present []string
	var walk func(prefix string, parent *parquet.Column)
	walk = func(prefix string, parent *parquet.Column) {
		for _, column := range parent.Columns() {
			name, leaf := prefix+column.Name(), column
			for len(leaf.Columns()) == 1 {
				leaf = leaf.Columns()[0]
			}
			if leaf.Leaf() {
				byName[name], present = leaf, append(present, name)
			}
			if !leaf.Leaf() || leaf.MaxRepetitionLevel() == 0 {
				walk(name+".", column)
			}
		}
	}
	walk("", file.Root())
	for _, name := range field.From {
		if column := cmp.Or(byName[name], byName[name+".bytes"]); column != nil {
			return column, checkColumn(s, name, column, field)
		}
	}
	return nil, invalid("%s has no column %s for the field %s, only %s", s, strings.Join(field.From, " or "), field.Name, listed(present))
}

func checkColumn(s *shard, name string, column *parquet.Column, field *Field) error {
	stored, known := storedType(column)
	switch {
	case !known:
		return invalid("the column %s of %s has the type %s, which cannot be read", name, s, column.Type())
	case stored.Size == 0 && column.MaxRepetitionLevel() > 0:
		return invalid("the column %s of %s is a list of strings, but a field holds one", name, s)
	case stored.Size > 0 && field.Kind == tensor.BytesKind:
		return invalid("the column %s of %s holds numbers; give the field %s a dtype", name, s, field.Name)
	}
	return nil
}

func (f *parquetFormat) scan(ctx context.Context, d *Dataset, s *shard) (err error) {
	defer recovered(&err)
	if _, err := s.sniff(ctx); err != nil {
		return err
	}
	file, err := openParquet(ctx, s)
	if err != nil {
		return err
	}
	columns := make([]*parquet.Column, len(d.config.Fields))
	for i := range columns {
		if columns[i], err = columnFor(s, file, &d.config.Fields[i]); err != nil {
			return err
		}
	}
	labels := labeller{field: d.label}
	defer func() { s.LabelNames = labels.list }()
	for number, group := range file.RowGroups() {
		rows := int(group.NumRows())
		if rows < 0 || rows > maxShardSamples-s.Samples {
			return fault.OverLimit.Errorf("it has more than the limit of %d rows", maxShardSamples)
		} else if rows == 0 {
			continue
		}
		if d.label != nil {
			s.Classes = classNames(file, columns[d.config.Label])
			found, err := readLabels(&labels, columns[d.config.Label], group)
			if err != nil {
				return damaged(err, "the labels of row group %d", number)
			}
			s.Labels = append(s.Labels, found...)
		}
		sized := rowGroup{Number: number, Rows: rows}
		for _, column := range columns {
			sized.Bytes += min(max(file.Metadata().RowGroups[number].Columns[column.Index()].MetaData.TotalUncompressedSize, 0), maxShardBytes)
		}
		s.Groups, s.Samples = append(s.Groups, sized), s.Samples+rows
	}
	return nil
}

func readLabels(labels *labeller, column *parquet.Column, group parquet.RowGroup) (found []int32, err error) {
	reader := newColumnReader(column, group)
	defer reader.close()
	var row content
	for range group.NumRows() {
		row.data, row.cells = row.data[:0], row.cells[:0]
		if err := reader.appendRow(&row); err != nil {
			return nil, err
		}
		label := int32(noLabel)
		if v, present := row.value(0); present {
			label = labels.label(v)
		}
		found = append(found, label)
	}
	return found, nil
}

// classNames returns the names of a ClassLabel column, which Hugging Face's datasets keeps in the footer.
func classNames(file *parquet.File, column *parquet.Column) (classes []string) {
	metadata, _ := file.Lookup("huggingface")
	for _, name := range gjson.Get(metadata, "info.features."+gjson.Escape(column.Path()[0])+".names").Array() {
		classes = append(classes, name.String())
	}
	return classes
}

// cut makes each row group a block and a strand.
func (*parquetFormat) cut(s *shard) (blocks []block) {
	s.cuts = []int64{0}
	for _, group := range s.Groups {
		rowBytes := group.Bytes/int64(group.Rows) + rowOverhead
		rows, first := min(compressedChunk/rowBytes+1, pageRows), len(s.cuts)-1
		for at, end := s.cuts[first], s.cuts[first]+int64(group.Rows); at < end; at += rows {
			s.cuts = append(s.cuts, min(at+rows, end))
		}
		s.strands = append(s.strands, strand{first: first, end: len(s.cuts) - 1})
		// A cursor holds a page, and while reading it also its compressed form.
		held := min(group.Bytes, 2*max(pageBytes, pageRows*rowBytes))
		blocks = append(blocks, block{samples: group.Rows, bytes: rowBytes * int64(group.Rows), chunkBytes: rows * rowBytes, cursorBytes: held, passes: 1})
	}
	return blocks
}

func (*parquetFormat) chunksOf(_ *Dataset, s *shard, row int, visit func(chunk int)) {
	visit(s.chunkAt(int64(row)))
}

func (*parquetFormat) read(d *Dataset, s *shard, row, field int, buffer *[]byte) (value, error) {
	number := s.chunkAt(int64(row))
	c := d.cache.pin(s, number)
	defer d.cache.unpin(c)
	if <-c.done; c.err != nil {
		return value{}, c.err
	}
	at := (row-int(s.cuts[number]))*len(d.config.Fields) + field
	if place := c.cells[at].place; place.size > 0 {
		err := s.readExtent(d.life, place, buffer)
		return value{data: *buffer}, err
	}
	v, present := c.value(at)
	if !present {
		return v, fault.Corrupt.Errorf("the column %s is null, or holds a null; a path in place of bytes is not followed",
			strings.Join(d.config.Fields[field].From, " or "))
	}
	*buffer = append((*buffer)[:0], v.data...)
	return value{v.Type, *buffer}, nil
}

func (f *parquetFormat) openCursor(d *Dataset, s *shard, strand int) (_ cursor, err error) {
	defer recovered(&err)
	file, kept := f.footers.Get(s)
	if !kept {
		if file, err = openParquet(d.life, s); err != nil {
			return nil, err
		}
		f.footers.Add(s, file)
	}
	group := s.Groups[strand].Number
	c := &parquetCursor{shard: s, columns: make([]rowReader, len(d.config.Fields))}
	first := s.cuts[s.strands[strand].first]
	for i := range c.columns {
		if i == d.config.Label && !slices.Contains(s.Labels[first:][:s.Groups[strand].Rows], noLabel) {
			continue // the index has them all
		}
		column, err := columnFor(s, file, &d.config.Fields[i])
		if err != nil {
			c.close()
			return nil, err
		}
		stored := &file.Metadata().RowGroups[group].Columns[column.Index()].MetaData
		if blobs := newBlobReader(shardReader{d.life, s}, column, stored, d.cache.limits.partsAhead); blobs != nil {
			c.columns[i] = blobs
		} else {
			c.columns[i] = newColumnReader(column, file.RowGroups()[group])
		}
	}
	return c, nil
}

// rowReader reads one column of a row group.
type rowReader interface {
	// appendRow adds the next row's cell to a chunk.
	appendRow(into *content) error
	close()
}

// parquetCursor reads the rows of one row group. It has a reader for each field that needs one.
type parquetCursor struct {
	shard   *shard
	columns []rowReader
}

func (c *parquetCursor) read(number int, into *content) (err error) {
	defer recovered(&err)
	for row := c.shard.cuts[number]; row < c.shard.cuts[number+1]; row++ {
		for _, column := range c.columns {
			if column == nil {
				into.cells = append(into.cells, cell{end: len(into.data), null: true})
			} else if err := column.appendRow(into); err != nil {
				return damaged(err, "the page with row %d", row)
			}
		}
	}
	return nil
}

func (c *parquetCursor) close() {
	for _, column := range c.columns {
		if column != nil {
			column.close()
		}
	}
}
