package terminal

import (
	"fmt"
	"io"
	"regexp"
	"strings"
)

// Screen is a writer with the facts that Line, Table, Paragraphs and Prompt lay text out by.
// What is written to it in any other way, such as JSON, passes unchanged.
type Screen struct {
	io.Writer
	// Width gives the number of columns. If it is nil, or gives too few to lay text out in, nothing is wrapped.
	Width func() int
	// Colour is whether marked text is coloured.
	Colour bool
	// Program, if set, stands for cnoctl in the commands that the text suggests.
	Program string
}

// narrowest is the least width that text is wrapped to.
const narrowest = 16

// ScreenOf returns w if it is a Screen, and else one that neither wraps nor colours.
func ScreenOf(w io.Writer) *Screen {
	if screen, is := w.(*Screen); is {
		return screen
	}
	return &Screen{Writer: w}
}

// columns is 0 where nothing is wrapped.
func (s *Screen) columns() int {
	if s.Width == nil {
		return 0
	}
	if width := s.Width(); width >= narrowest {
		return width
	}
	return 0
}

// Labels that begin a line have the same colour wherever they are printed.
var (
	badLabel       = regexp.MustCompile(`^(?:` + logTime + `)? *([Ee]rror|Refused|Blocked):`)
	attentionLabel = regexp.MustCompile(`^(?:` + logTime + `)? *([Ww]arning|Still under way):`)
)

// show gives text as it is to appear, but for wrapping.
func (s *Screen) show(text string) string {
	if s.Program != "" {
		text = rename(text, s.Program)
	}
	if s.Colour {
		text = markLabel(markLabel(text, badLabel, Bad), attentionLabel, Attention)
	}
	return render(text, s.Colour)
}

func markLabel(text string, label *regexp.Regexp, marked func(string) string) string {
	at := label.FindStringSubmatchIndex(text)
	if at == nil {
		return text
	}
	return text[:at[2]] + marked(text[at[2]:at[3]]) + text[at[3]:]
}

func (s *Screen) print(rows []string) { fmt.Fprintln(s, strings.Join(rows, "\n")) }

// Line writes one cleaned line, which on a Screen is wrapped.
func Line(w io.Writer, format string, args ...any) {
	s := ScreenOf(w)
	s.print(wrapHanging(s.show(fmt.Sprintf(format, args...)), s.columns()))
}

// Verbatim writes one cleaned line that is never wrapped, such as a line of a file.
func Verbatim(w io.Writer, line string) { fmt.Fprintln(w, Clean(line)) }

// Paragraphs writes prose with its own line breaks, or on a Screen fills each paragraph anew.
// A paragraph that is indented keeps its lines.
func Paragraphs(w io.Writer, text string) {
	s := ScreenOf(w)
	for i, paragraph := range strings.Split(strings.ReplaceAll(strings.TrimSpace(text), "\t", "  "), "\n\n") {
		if i > 0 {
			Line(s, "")
		}
		if width := s.columns(); width > 0 && !strings.HasPrefix(paragraph, " ") {
			s.print(wrap(s.show(strings.ReplaceAll(paragraph, "\n", " ")), width, 0))
			continue
		}
		for line := range strings.SplitSeq(paragraph, "\n") {
			Line(s, "%s", line)
		}
	}
}

// Prompt writes a statement and then a short question, which is kept on one row, and leaves the cursor after it.
func Prompt(w io.Writer, statement, question string) error {
	s := ScreenOf(w)
	width, question := s.columns(), s.show(question)
	rows, separator := wrap(s.show(statement), width, 0), " "
	if answered := rows[len(rows)-1] + " " + question + " yes"; width > 0 && columnsOf(answered) > width {
		separator = "\n"
	}
	_, err := io.WriteString(s, strings.Join(rows, "\n")+separator+question+" ")
	return err
}

// Rows lays a line out so that no row is wider than width, for a caller that must count what it has drawn.
func Rows(w io.Writer, line string, width int) (rows []string) {
	for _, row := range wrapHanging(ScreenOf(w).show(line), width) {
		rows = append(rows, cut(row, width)...)
	}
	return rows
}
