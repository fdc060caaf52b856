package tether_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/internal/sandbox/tether"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// starters start a program in each of the two ways.
var starters = map[string]func(scratch, program string) error{
	"Start": func(_, program string) error { return tether.Start(command(program)) },
	"Tie": func(scratch, program string) error {
		tied, err := tether.Tie(scratch, program)
		if err != nil {
			return err
		}
		held = tied
		return command(tied.Programs[0]).Start()
	},
}

var held tether.Tether

func command(program string) *exec.Cmd {
	cmd := exec.Command(program, "two words")
	cmd.Stdout, cmd.SysProcAttr = os.Stdout, &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

// TestMain can also be the parent that is killed.
func TestMain(m *testing.M) {
	start := starters[os.Args[0]]
	if start == nil {
		m.Run()
		return
	}
	if err := start(os.Args[1], os.Args[2]); err != nil {
		fmt.Println(err)
	}
	_, _ = io.Copy(io.Discard, os.Stdin) // until it is killed, or the test ends
}

func TestAProgramEndsWhenItsParentIsKilled(t *testing.T) {
	for way := range starters {
		t.Run(way, func(t *testing.T) {
			scratch := filepath.Join(t.TempDir(), `it's "$(text)" %s`)
			program := filepath.Join(scratch, "a $server")
			must(t, os.Mkdir(scratch, 0o700))
			must(t, os.WriteFile(program, []byte("#!/bin/sh\necho \"$1\"\nexec sleep 120\n"), 0o700))
			// The pipe ends only when the parent and the program have both closed it.
			output, writer, err := os.Pipe()
			must(t, err)
			parent := &exec.Cmd{Path: "/proc/self/exe", Args: []string{way, scratch, program}, Stdout: writer}
			_, err = parent.StdinPipe()
			must(t, err)
			must(t, parent.Start())
			must(t, writer.Close())
			must(t, output.SetReadDeadline(time.Now().Add(time.Minute)))
			if line, err := bufio.NewReader(output).ReadString('\n'); line != "two words\n" {
				t.Errorf("the program said %q: %v", line, err)
			}
			must(t, parent.Process.Kill())
			_ = parent.Wait() // it was killed
			if _, err := io.ReadAll(output); err != nil {
				t.Errorf("the program still runs: %v", err)
			}
		})
	}
}
