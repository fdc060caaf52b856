package configfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"unicode"
)

// Text from a web page or a program brings slips that the YAML parser takes for
// part of a key or a value, so that it complains of a later line or of none.

var slashComment = regexp.MustCompile(`(?m)^[ \t]*/[/*]`)

const slashCommentCause = "neither JSON nor YAML has comments that start with // or /*; remove this one"

// commentInJSON returns an error if the first thing in the text that is not JSON is a comment.
func commentInJSON(text []byte) error {
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage)))
	if !ok || syntax.Offset == 0 {
		return nil
	}
	if rest := text[syntax.Offset-1:]; !bytes.HasPrefix(rest, []byte("//")) && !bytes.HasPrefix(rest, []byte("/*")) {
		return nil
	}
	return fmt.Errorf("YAML syntax, line %d: %s", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), slashCommentCause)
}

// hiddenCause looks for such a slip at or before the line of a syntax error. It blames one only if mending it moves the error.
func hiddenCause(text []byte, errorLine int, syntax error) (number int, cause string) {
	mended := bytes.Map(func(r rune) rune {
		if isInvisible(r) {
			return ' '
		}
		return r
	}, slashComment.ReplaceAll(text, []byte("#")))
	if bytes.Equal(mended, text) {
		return 0, ""
	}
	if _, err := parseYAML(mended); err != nil && err.Error() == syntax.Error() {
		return 0, ""
	}
	at := 0
	for line := range bytes.Lines(text) {
		if at++; at > errorLine {
			break
		}
		code, _, _ := bytes.Cut(line, []byte("#"))
		if character := invisibleIn(string(code)); character != "" {
			number, cause = at, "it holds "+character+"; type the line again, with plain spaces"
		} else if slashComment.Match(code) {
			number, cause = at, slashCommentCause
		}
	}
	return number, cause
}

// isInvisible is true of a character that looks like a space or like nothing, but that YAML takes for a letter.
func isInvisible(r rune) bool { return r != ' ' && unicode.In(r, unicode.Zs, unicode.Cf) }

// invisibleIn describes the first such character of a text, or returns "".
func invisibleIn(text string) string {
	for _, r := range text {
		switch {
		case r == '\u00a0':
			return "a no-break space (U+00A0)"
		case isInvisible(r):
			return fmt.Sprintf("an invisible character (%U)", r)
		}
	}
	return ""
}
