package main

import (
	"context"
	"log/slog"
	"strings"
)

// noteHandler prints the engine's log as plain lines.
type noteHandler struct{ screen *screen }

func (noteHandler) Enabled(context.Context, slog.Level) bool { return true }
func (h noteHandler) WithAttrs([]slog.Attr) slog.Handler     { return h }
func (h noteHandler) WithGroup(string) slog.Handler          { return h }

func (h noteHandler) Handle(_ context.Context, record slog.Record) error {
	if record.Level < slog.LevelInfo {
		h.showProgress(record)
		return nil
	}
	line, separator := record.Message, ": "
	record.Attrs(func(attr slog.Attr) bool {
		if attr.Key == "because" {
			separator = ", "
		}
		line += separator + strings.ReplaceAll(attr.Key, "_", " ") + " " + printable(attr.Value.String())
		separator = ", "
		return true
	})
	h.screen.printf("stoker: %s\n", line)
	return nil
}

// showProgress draws a bar from the records that count indexed shards.
func (h noteHandler) showProgress(record slog.Record) {
	counts := map[string]int{}
	record.Attrs(func(attr slog.Attr) bool {
		if attr.Value.Kind() == slog.KindInt64 {
			counts[attr.Key] = int(attr.Value.Int64())
		}
		return true
	})
	switch done, total := counts["done"], counts["total"]; {
	case total == 0:
	case done == 0:
		h.screen.showBar(record.Message, 0, total, "shards", func() string { return "" })
	case done < total:
		h.screen.advance()
	default:
		h.screen.hideBar()
	}
}
