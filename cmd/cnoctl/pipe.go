package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"golang.org/x/term"
)

// exitBrokenPipe is what a shell reports for a process that SIGPIPE has ended.
const exitBrokenPipe = 128 + 13

// pipes makes a reader that goes away, as head does, end the command as Ctrl-C would: with the Lease released.
type pipes struct {
	interrupt context.CancelFunc
	broken    atomic.Bool
}

func watchPipes(ctx context.Context) (context.Context, *pipes) {
	// This turns the signal into a failed write. The signal itself tells nothing: a broken socket raises it too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	p := &pipes{}
	ctx, p.interrupt = context.WithCancel(ctx)
	return ctx, p
}

// guard leaves a terminal as it is, so that its size can be asked for.
func (p *pipes) guard(file *os.File) io.Writer {
	if term.IsTerminal(int(file.Fd())) {
		return file
	}
	return guarded{file: file, pipes: p}
}

type guarded struct {
	file  *os.File
	pipes *pipes
}

func (g guarded) Write(text []byte) (int, error) {
	n, err := g.file.Write(text)
	if !errors.Is(err, syscall.EPIPE) {
		return n, err
	}
	g.pipes.broken.Store(true)
	g.pipes.interrupt()
	return len(text), nil
}
