// Package hook runs a user's command for each event, apart from whatever the events are about.
package hook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"
)

const (
	// Limit is how long one run of the command may take.
	Limit = 30 * time.Second
	// backlog is how many events may wait for the command.
	backlog = 64
	// maxComplaint is how many bytes of the command's standard error are quoted.
	maxComplaint = 300
)

// Command runs a shell command once for each event, in order. The event is its standard input, and is nowhere else.
type Command struct {
	line   string
	events chan []byte
	cancel context.CancelFunc
	done   chan struct{}

	mu       sync.Mutex
	failures []error
}

// Start returns a Command that takes events until Close, even once the context has ended.
func Start(ctx context.Context, line string) *Command {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	c := &Command{line: line, events: make(chan []byte, backlog), cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		for event := range c.events {
			c.note(c.run(ctx, event))
		}
	}()
	return c
}

// Send queues an event, as one line of JSON. It never waits.
func (c *Command) Send(event any) {
	text, err := json.Marshal(event)
	if err != nil {
		c.note(err)
		return
	}
	select {
	case c.events <- append(text, '\n'):
	default:
		c.note(errors.New("it is too far behind, so an event was dropped"))
	}
}

// Close waits for the queued events until the context ends, and then stops the command.
func (c *Command) Close(ctx context.Context) {
	close(c.events)
	select {
	case <-c.done:
	case <-ctx.Done():
	}
	c.cancel()
	<-c.done
}

// Failures returns what has gone wrong since the last call.
func (c *Command) Failures() []error {
	c.mu.Lock()
	defer c.mu.Unlock()
	failures := c.failures
	c.failures = nil
	return failures
}

func (c *Command) note(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		c.failures = append(c.failures, err)
	}
}

func (c *Command) run(ctx context.Context, event []byte) error {
	ctx, stop := context.WithTimeout(ctx, Limit)
	defer stop()
	shell, flag := "/bin/sh", "-c"
	if runtime.GOOS == "windows" {
		shell, flag = "cmd", "/C"
	}
	cmd := exec.CommandContext(ctx, shell, flag, c.line)
	var complaint head
	cmd.Stdin, cmd.Stderr = bytes.NewReader(event), &complaint
	cmd.WaitDelay = time.Second // a child that it leaves behind may keep the pipes open
	err := cmd.Run()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return errors.New("it was stopped before it had dealt with an event")
	case len(complaint) > 0:
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(string(complaint)))
	}
	return err
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxComplaint-len(*h))]...)
	return len(p), nil
}
