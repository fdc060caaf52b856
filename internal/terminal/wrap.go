package terminal

import (
	"regexp"
	"strings"

	"github.com/rivo/uniseg"
)

// logTime matches time.DateTime.
const logTime = `\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`

var (
	colourCode = regexp.MustCompile("\x1b\\[3[0-9]m")
	// listMark is what a line's further rows stand clear of: a log's time, a number or a bullet.
	listMark = regexp.MustCompile(`^(` + logTime + ` +| *(\d+\.|[-+#▸✓]) )`)
	// firstColumn ends at a gap that aligns what follows with other lines.
	firstColumn = regexp.MustCompile(`^ *\S+( \S+)*  +`)
	// proseWord takes a short command between backticks for one word.
	proseWord = regexp.MustCompile("^ *(`[^`]{1,50}`[^ ]*|[^ ]+)")
)

// columnsOf is how wide rendered text is.
func columnsOf(text string) int { return uniseg.StringWidth(colourCode.ReplaceAllString(text, "")) }

// wrapHanging wraps a rendered line, and indents its further rows to suit how it begins.
func wrapHanging(line string, width int) []string {
	if width == 0 {
		return []string{line}
	}
	return wrap(line, width, min(hangOf(colourCode.ReplaceAllString(line, ""), width), width/2))
}

func hangOf(line string, width int) int {
	// Text that is indented so far is a column of its own.
	const columnIndent = 8
	if mark := listMark.FindString(line); mark != "" {
		return columnsOf(mark)
	}
	if column := columnsOf(firstColumn.FindString(line)); column > 0 && column <= width/2 && commandAt(line) == nil {
		return column
	}
	indent := len(line) - len(strings.TrimLeft(line, " "))
	if indent >= columnIndent {
		return indent
	}
	return indent + 2
}

// wrap breaks rendered text between words, unless width is 0. A word that is wider than a row stays whole, since it may
// be a name to copy. A command stays on one row, or else is continued as a shell would have it.
func wrap(text string, width, hang int) []string {
	if width == 0 || columnsOf(text) <= width {
		return []string{text}
	}
	f := filler{width: width, indent: strings.Repeat(" ", hang)}
	for mayBeCommand := true; ; {
		words := []string{proseWord.FindString(text)}
		if words[0] == "" {
			return append(f.rows, f.row)
		}
		if mayBeCommand {
			if command := commandAt(text); command != nil {
				words = command
			}
		}
		f.add(words)
		taken := strings.Join(words, "")
		text, mayBeCommand = text[len(taken):], introducesCommand(colourCode.ReplaceAllString(taken, ""))
	}
}

// filler fills rows with words, each of which begins with the spaces before it.
type filler struct {
	width  int
	indent string
	rows   []string
	row    string
}

// add takes one word of prose, or all the words of a command.
func (f *filler) add(words []string) {
	const continued = ` \`
	// A break that gains no room would only leave a bullet or a prompt alone on its row.
	gainsRoom := columnsOf(f.row) > len(f.indent)
	if gainsRoom && !f.fits(strings.Join(words, "")) {
		f.breakBefore(words[0], "", f.indent)
	} else {
		f.row += words[0]
	}
	for i := 1; i < len(words); i++ {
		next := words[i]
		if isFlag := strings.HasPrefix(next, " -"); isFlag && i+1 < len(words) && !strings.HasPrefix(words[i+1], " -") {
			next += words[i+1] // a flag stays with its value
		}
		if f.fits(next+continued) || f.fits(strings.Join(words[i:], "")) {
			f.row += words[i]
		} else {
			f.breakBefore(words[i], continued, f.indent+"  ")
		}
	}
}

func (f *filler) fits(text string) bool { return columnsOf(f.row+text) <= f.width }

func (f *filler) breakBefore(word, ending, indent string) {
	f.rows, f.row = append(f.rows, f.row+ending), indent+strings.TrimLeft(word, " ")
}

// cut breaks a row that is too wide between any two characters. Such a row loses its colours.
func cut(row string, width int) (rows []string) {
	if columnsOf(row) <= width {
		return []string{row}
	}
	var piece strings.Builder
	used := 0
	for characters := uniseg.NewGraphemes(colourCode.ReplaceAllString(row, "")); characters.Next(); {
		if used+characters.Width() > width {
			rows, used = append(rows, piece.String()), 0
			piece.Reset()
		}
		piece.WriteString(characters.Str())
		used += characters.Width()
	}
	return append(rows, piece.String())
}
