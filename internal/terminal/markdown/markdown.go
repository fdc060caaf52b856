// Package markdown writes documents in which no text from a person or a cluster can become markup.
package markdown

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/cnoctl/cnoctl/internal/terminal"
)

// Document is written block by block. Every argument is plain text.
type Document struct {
	w       io.Writer
	started bool
}

// New returns a document that is written to w.
func New(w io.Writer) *Document { return &Document{w: w} }

func (d *Document) block(lines ...string) {
	if d.started {
		fmt.Fprintln(d.w)
	}
	d.started = true
	fmt.Fprintln(d.w, strings.Join(lines, "\n"))
}

// Heading writes a heading of a level from 1.
func (d *Document) Heading(level int, format string, args ...any) {
	d.block(strings.Repeat("#", level) + " " + escape(fmt.Sprintf(format, args...)))
}

// Paragraph writes a paragraph.
func (d *Document) Paragraph(format string, args ...any) {
	d.block(escapeBlock(fmt.Sprintf(format, args...)))
}

// List writes a bulleted list, unless it is empty.
func (d *Document) List(items []string) {
	if len(items) == 0 {
		return
	}
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = "- " + escapeBlock(item)
	}
	d.block(lines...)
}

// Table writes a table whose first row is its header, unless it has no other.
func (d *Document) Table(rows [][]string) {
	if len(rows) < 2 {
		return
	}
	var lines []string
	for i, row := range rows {
		line := "|"
		for _, cell := range row {
			line += " " + escape(cell) + " |"
		}
		lines = append(lines, line)
		if i == 0 {
			lines = append(lines, "|"+strings.Repeat("---|", len(row)))
		}
	}
	d.block(lines...)
}

// Code writes a fenced block, whose fence is longer than any in the text.
func (d *Document) Code(language, text string) {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	lines := []string{fence + language}
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		lines = append(lines, terminal.Clean(line))
	}
	d.block(append(lines, fence)...)
}

var (
	inlineMarkup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#$]")
	blockMarkup  = regexp.MustCompile(`^(\d*)([-+=]|[.)](?: |$))`)
)

func escape(text string) string {
	return inlineMarkup.ReplaceAllString(strings.TrimSpace(terminal.Clean(text)), `\$0`)
}

// escapeBlock is escape for text that starts a block, where it could open a list.
func escapeBlock(text string) string { return blockMarkup.ReplaceAllString(escape(text), `$1\$2`) }
