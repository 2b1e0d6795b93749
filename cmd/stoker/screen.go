package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"
)

// screen is standard error, with a progress bar below the text if it is a terminal.
type screen struct {
	progress *mpb.Progress
	bar      *mpb.Bar
}

func (s *screen) printf(format string, args ...any) {
	var out io.Writer = os.Stderr
	if s.progress != nil {
		out = s.progress
	}
	_, _ = fmt.Fprintf(out, format, args...) // there is nowhere to report a failure
}

// showBar replaces the bar by one for total steps of the given unit. Detail is called from another goroutine.
func (s *screen) showBar(title string, done, total int, unit string, detail func() string) {
	if s.hideBar(); !term.IsTerminal(int(os.Stderr.Fd())) {
		return
	}
	s.progress = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(40))
	s.bar = s.progress.AddBar(int64(total)+1, // one more, so that hideBar always finds it unfinished
		mpb.PrependDecorators(decor.Name(title+" ")),
		mpb.AppendDecorators(decor.Any(func(now decor.Statistics) string {
			return fmt.Sprintf("%d/%d %s  %s", now.Current, total, unit, detail())
		})),
	)
	s.bar.SetCurrent(int64(done))
}

func (s *screen) advance() {
	if s.bar != nil {
		s.bar.Increment()
	}
}

func (s *screen) hideBar() {
	if s.bar != nil {
		s.bar.Abort(true)
		s.progress.Wait()
		s.progress, s.bar = nil, nil
	}
}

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

// printable quotes text that would otherwise break a line or a column, or steer the terminal.
func printable(text string) string {
	if strings.HasPrefix(text, `"`) || strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}

// lastLine prints whatever an error has beyond one line, such as a stack, and returns its first line to end with.
func lastLine(err error) string {
	first, rest, long := strings.Cut(err.Error(), "\n")
	if long {
		fmt.Fprintln(os.Stderr, strings.TrimSpace(rest))
	}
	return first
}

func plural(count int, noun string) string { return english.Plural(count, noun, "") }

func rate(count int64, elapsed time.Duration) string {
	return humanize.Comma(int64(float64(count)/max(elapsed.Seconds(), 1e-6))) + " samples/s"
}
