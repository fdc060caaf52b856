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

// rename puts program in the place of cnoctl in each command, but not in text that is marked as typed.
func rename(text, program string) string {
	parts := strings.Split(text, markPrefix)
	for i, part := range parts {
		if typed := i > 0 && strings.HasPrefix(part, string(typedBegins)); !typed {
			parts[i] = ownCommand.ReplaceAllStringFunc(part, func(command string) string { return strings.Replace(command, "cnoctl", program, 1) })
		}
	}
	return strings.Join(parts, markPrefix)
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
