package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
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
	title    atomic.Value
	// below is drawn under the bar. It holds lines that fit the terminal.
	below atomic.Value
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
	if s.hideBar(); !isTerminal(os.Stderr) {
		return
	}
	s.progress = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(40))
	s.title.Store(title)
	s.bar = s.progress.AddBar(int64(total)+1, // one more, so that hideBar always finds it unfinished
		mpb.PrependDecorators(decor.Any(func(decor.Statistics) string { return fmt.Sprint(s.title.Load(), " ") })),
		mpb.BarBtmExtender(s.rowsBelow()...),
		mpb.AppendDecorators(decor.Any(func(now decor.Statistics) string {
			return fmt.Sprintf("%d/%d %s  %s", now.Current, total, unit, detail())
		})),
	)
	s.bar.SetCurrent(int64(done))
}

// rowsBelow has a filler for each row that the terminal has room for. Text that is taller loses its start.
func (s *screen) rowsBelow() []mpb.BarFiller {
	_, height, _ := term.GetSize(int(os.Stderr.Fd())) // without a size there are no rows
	rows := make([]mpb.BarFiller, max(height-3, 0))
	var lines []string
	for row := range rows {
		rows[row] = mpb.BarFillerFunc(func(out io.Writer, _ decor.Statistics) (err error) {
			if row == 0 {
				text, _ := s.below.Load().(string)
				lines = slices.Collect(strings.Lines(text))
				lines = lines[max(len(lines)-len(rows), 0):]
			}
			if row < len(lines) {
				_, err = io.WriteString(out, lines[row])
			}
			return err
		})
	}
	return rows
}

// reuseBar starts the bar again. Unlike showBar, it never waits for the terminal.
func (s *screen) reuseBar(title string, done int) {
	if s.bar != nil {
		s.title.Store(title)
		s.bar.SetCurrent(int64(done))
	}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// widthOf is the length at which lines for a file are broken.
func widthOf(file *os.File) int {
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 1 {
		return width - 1
	}
	return 100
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
