package terminal

import (
	"regexp"
	"strings"
)

// subcommands tell a command of cnoctl from a sentence about it.
const subcommands = `(abort|apply|approve|check|cleanup|completion|demo|force-reset|gather|help|history|ipsec|migrate|` +
	`pause|plan|render|resume|sandbox|status|validate|version|COMMAND|--[a-z]+)\b`

var (
	// ownCommand leaves alone what opens a quotation, which is a user's own text.
	ownCommand   = regexp.MustCompile("(^|[ (`])cnoctl " + subcommands)
	commandStart = regexp.MustCompile(`^ *(cnoctl ` + subcommands + `|(oc|kubectl|echo) [-a-z'"])`)
	// shellWord is a comment, or a word with what it quotes.
	shellWord = regexp.MustCompile(`^ *(#.*|('[^']*'|"[^"]*"|[^ ])+)`)
)

// rename puts program in the place of cnoctl in each command.
func rename(text, program string) string {
	return ownCommand.ReplaceAllStringFunc(text, func(command string) string { return strings.Replace(command, "cnoctl", program, 1) })
}

// introducesCommand reports whether a command to paste may follow a word.
func introducesCommand(word string) bool {
	return strings.HasSuffix(word, ":") || strings.TrimSpace(word) == "$"
}

// commandAt returns the words of the command that text begins with, if it does. Punctuation ends the command.
func commandAt(text string) (words []string) {
	if !commandStart.MatchString(text) {
		return nil
	}
	for word := shellWord.FindString(text); word != ""; word = shellWord.FindString(text) {
		words, text = append(words, word), text[len(word):]
		if bare := strings.TrimSpace(word); len(bare) > 1 && strings.ContainsAny(bare[len(bare)-1:], ".,;") {
			break
		}
	}
	return words
}
