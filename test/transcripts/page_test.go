//go:build unix

package transcripts_test

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	markerStart = "<!-- transcript:"
	continued   = "continued"
	prompt      = "$ "
)

var (
	transcript = regexp.MustCompile("(?ms)^" + markerStart + " ([^\n]+) -->\n```console\n(.*?)^```$")
	shellWord  = regexp.MustCompile(`'[^']*'|\S+`)
)

// page has one more piece of prose than it has blocks. The markers and fences count as prose.
type page struct {
	prose  []string
	blocks []*block
}

type block struct {
	cluster string
	runner  bool
	after   time.Duration
	ending
	commands []*typed
}

// ending says how a command is to end.
type ending struct {
	interrupt, glimpse time.Duration
	exit               int
}

// typed is a command as the page shows it.
type typed struct {
	line   string
	output []string
}

func parsePage(text string) (*page, error) {
	p, from := &page{}, 0
	for _, at := range transcript.FindAllStringSubmatchIndex(text, -1) {
		marker, body := text[at[2]:at[3]], text[at[4]:at[5]]
		b, err := parseBlock(marker, body)
		if err != nil {
			return nil, fmt.Errorf("transcript %q: %w", marker, err)
		}
		p.prose, p.blocks, from = append(p.prose, text[from:at[4]]), append(p.blocks, b), at[5]
	}
	p.prose = append(p.prose, text[from:])
	if strings.Count(text, "\n"+markerStart) != len(p.blocks) {
		return nil, errors.New("a transcript's marker has no console block on the next line")
	}
	return p, nil
}

func parseBlock(marker, body string) (*block, error) {
	cluster, options, _ := strings.Cut(marker, " ")
	b := &block{cluster: cluster}
	for option := range strings.FieldsSeq(options) {
		if err := b.set(option); err != nil {
			return nil, err
		}
	}
	if !strings.HasPrefix(body, prompt) {
		return nil, errors.New("it must begin with a command")
	}
	var last *typed
	for line := range strings.SplitSeq(strings.TrimSuffix(body, "\n"), "\n") {
		switch {
		case strings.HasPrefix(line, prompt+"cnoctl "):
			last = &typed{line: line}
			b.commands = append(b.commands, last)
		case strings.HasPrefix(line, prompt):
			return nil, fmt.Errorf("%q is no command of cnoctl", line)
		case strings.HasSuffix(last.line, `\`):
			last.line += "\n" + line
		default:
			last.output = append(last.output, line)
		}
	}
	return b, nil
}

func (b *block) set(option string) (err error) {
	switch name, value, _ := strings.Cut(option, "="); name {
	case "runner":
		b.runner = true
	case "after":
		b.after, err = time.ParseDuration(value)
	case "interrupt":
		b.interrupt, err = time.ParseDuration(value)
	case "glimpse":
		b.glimpse, err = time.ParseDuration(value)
	case "exit":
		b.exit, err = strconv.Atoi(value)
	default:
		err = fmt.Errorf("unknown option %q", option)
	}
	return err
}

// arguments are the words after "cnoctl". The file is where stdout goes, if not to the terminal.
func (c *typed) arguments() (args []string, file string) {
	for _, word := range shellWord.FindAllString(strings.ReplaceAll(c.line, "\\\n", ""), -1)[2:] {
		args = append(args, strings.Trim(word, "'"))
	}
	if n := len(args); n > 2 && args[n-2] == ">" {
		return args[:n-2], args[n-1]
	}
	return args, ""
}

func (p *page) String() string {
	var text strings.Builder
	for i, b := range p.blocks {
		text.WriteString(p.prose[i])
		for _, c := range b.commands {
			text.WriteString(c.line + "\n")
			for _, line := range c.output {
				text.WriteString(line + "\n")
			}
		}
	}
	return text.String() + p.prose[len(p.blocks)]
}

func TestATranscriptThatCouldNotBeRunIsAnError(t *testing.T) {
	for _, text := range []string{
		"standard -->\n\n```console\n$ cnoctl status\n```\n",
		"standard later=1h -->\n```console\n$ cnoctl status\n```\n",
		"standard after=soon -->\n```console\n$ cnoctl status\n```\n",
		"standard -->\n```console\ntyped by hand\n```\n",
		"standard -->\n```console\n$ oc get nodes\n```\n",
	} {
		if _, err := parsePage("# Page\n" + markerStart + " " + text); err == nil {
			t.Errorf("accepted %q", text)
		}
	}
}
