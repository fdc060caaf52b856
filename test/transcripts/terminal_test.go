//go:build unix

package transcripts_test

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/cnoctl/cnoctl/internal/cli"
	"github.com/cnoctl/cnoctl/internal/cli/command"
)

const (
	// patience is the longest that a command may take, in simulated time.
	patience = 6 * time.Hour
	// flush is written behind a command's output, to learn when all of it has been read.
	flush = "\x00"
	asked = "[y/N] "
)

var (
	environment = map[string]string{"TERM": "xterm", "NO_COLOR": "1"}
	// redraw moves the cursor up, and clears the screen from there.
	redraw = regexp.MustCompile("\x1b\\[(\\d+)A\r\x1b\\[J")
)

// terminal is a pair of pseudo-terminals. With one alone, an answer that is typed ahead would be echoed too early.
type terminal struct {
	keyboard, screen *os.File
	// written has all that was written up to each flush.
	written chan string
}

// openTerminal must be called outside the synctest bubble, whose clock would stand while a goroutine reads a file.
func openTerminal(t *testing.T) *terminal {
	keys, keyboard, err := pty.Open()
	must(t, err)
	display, screen, err := pty.Open()
	must(t, err)
	must(t, pty.Setsize(screen, &pty.Winsize{Rows: 40, Cols: 80}))
	_, err = term.MakeRaw(int(screen.Fd()))
	must(t, err)
	_, err = keys.WriteString(strings.Repeat("y\n", 20))
	must(t, err)

	written := make(chan string, 1)
	var reading sync.WaitGroup
	reading.Go(func() {
		for from := bufio.NewReader(display); ; {
			text, err := from.ReadString(flush[0])
			if err != nil {
				return
			}
			written <- strings.TrimSuffix(text, flush)
		}
	})
	t.Cleanup(func() {
		for _, file := range []*os.File{keyboard, keys, screen, display} {
			must(t, file.Close())
		}
		reading.Wait()
	})
	return &terminal{keyboard: keyboard, screen: screen, written: written}
}

// run returns the lines that a command leaves on the screen.
func (s *terminal) run(w *world, c *typed, end ending) []string {
	args, redirected := c.arguments()
	env := command.Env{
		Program: "cnoctl", In: s.keyboard, Out: s.screen, Err: s.screen, Getenv: func(name string) string { return environment[name] },
	}
	if redirected != "" {
		file, err := os.Create(redirected)
		must(w.t, err)
		defer func() { must(w.t, file.Close()) }()
		env.Out = file
	}
	// Each command begins on the minute, so that it does not matter at which poll the last one ended.
	w.pass(untilNextMinute() % time.Minute)
	w.api.polls.noteChange() // a command that has just begun is not idle
	ctx, pressCtrlC := context.WithCancel(w.t.Context())
	defer pressCtrlC()
	exit, done := 0, make(chan struct{})
	go func() {
		defer close(done)
		exit = cli.Execute(ctx, env, args)
	}()

	limit := cmp.Or(end.interrupt, end.glimpse)
	finished := w.runUntil(done, cmp.Or(limit, patience))
	text := s.read(w.t)
	if !finished {
		w.api.polls.noteChange()
		pressCtrlC()
		w.runUntil(done, time.Minute)
		if rest := s.read(w.t); end.glimpse == 0 {
			text += rest
		}
		end.exit = command.ExitUnderWay
	}
	lines := onScreen(strings.ReplaceAll(text, asked, asked+"y\n"))
	whole := c.line + "\n" + strings.Join(lines, "\n")
	w.t.Log(whole)
	if wantsInterrupt := limit != 0; finished == wantsInterrupt {
		w.t.Errorf("%s: ended by itself: %t, but its marker says otherwise", c.line, finished)
	} else if exit != end.exit {
		w.t.Errorf("%s: ended with status %d, and not %d", c.line, exit, end.exit)
	}
	return lines
}

func (s *terminal) read(t *testing.T) string {
	_, err := io.WriteString(s.screen, flush)
	must(t, err)
	return <-s.written
}

// onScreen returns what is left of a text once its redrawing has been carried out.
func onScreen(text string) (lines []string) {
	write := func(text string) {
		for line := range strings.Lines(text) {
			lines = append(lines, strings.TrimRight(line, " \n"))
		}
	}
	from := 0
	for _, at := range redraw.FindAllStringSubmatchIndex(text, -1) {
		write(text[from:at[0]])
		up, _ := strconv.Atoi(text[at[2]:at[3]]) // these are digits
		lines, from = lines[:len(lines)-up], at[1]
	}
	write(text[from:])
	return lines
}
