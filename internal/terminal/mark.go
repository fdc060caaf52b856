package terminal

import (
	"crypto/rand"
	"strings"
)

// markPrefix begins a mark in a string. No text from a file or a cluster can know it, so none can pass for a mark.
var markPrefix = "\x00" + rand.Text()

// A mark is markPrefix and one of these, which is also the last digit of the terminal's code for the colour.
const (
	red, green, yellow = '1', '2', '3'
	defaultColour      = '9'
)

// These two follow markPrefix around text that a person typed.
const typedBegins, typedEnds = '<', '>'

// Typed marks text that a person typed, so that a command in it keeps its name. See Good.
func Typed(text string) string { return mark(typedBegins, text, typedEnds) }

// Good marks text that says all is well. Line and Table colour marked text where they can; Clean drops the marks.
// Mark text last: the result must not be measured, cut, quoted or put into JSON.
func Good(text string) string { return mark(green, text, defaultColour) }

// Bad marks text that says something is broken. See Good.
func Bad(text string) string { return mark(red, text, defaultColour) }

// Attention marks text that says a person should look. See Good.
func Attention(text string) string { return mark(yellow, text, defaultColour) }

func mark(begin byte, text string, end byte) string {
	if text == "" {
		return ""
	}
	return markPrefix + string(begin) + text + markPrefix + string(end)
}

// render escapes text, and turns its marks into colours or drops them.
func render(text string, coloured bool) string {
	parts := strings.Split(text, markPrefix)
	var rendered strings.Builder
	rendered.WriteString(escape(parts[0]))
	for _, part := range parts[1:] {
		if part == "" {
			continue
		}
		if coloured && strings.ContainsRune("1239", rune(part[0])) {
			rendered.WriteString("\x1b[3" + part[:1] + "m")
		}
		rendered.WriteString(escape(part[1:]))
	}
	return rendered.String()
}
