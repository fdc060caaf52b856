//go:build unix

package tether

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// standIn becomes the program, and leaves a shell behind that waits for the end of a pipe.
// The kernel closes the pipe's only writer however this process ends.
//
// Opening the pipe for writing too, for a moment, keeps the shell from waiting for a writer that is already gone.
// The shell stays in the program's process group, so the program's ID cannot pass to another meanwhile.
const standIn = `#!/bin/sh
scratch=%s program=%s
if [ "$1" != --help ]; then
	exec 3<>"$scratch/tether/parent" 4<"$scratch/tether/parent" 3>&-
	(trap '' TERM; read -r _; kill -KILL $$; rm -rf "$scratch") <&4 5<>"$scratch/tether/shells" >/dev/null 2>&1 &
fi
exec "$program" "$@" 4<&-
`

// Tie writes a stand-in for each program into scratch, which is removed when they are ended. Each must be
// started as the leader of a process group, or only be asked for --help. If nothing in scratch may be
// run, as on a file system mounted noexec, the programs are left as they are.
func Tie(scratch string, programs ...string) (Tether, error) {
	dir := filepath.Join(scratch, "tether")
	if err := os.Mkdir(dir, 0o700); err != nil {
		return Tether{}, err
	}
	var standIns []string
	for _, program := range programs {
		path := filepath.Join(dir, filepath.Base(program))
		if err := writeProgram(path, fmt.Sprintf(standIn, quote(scratch), quote(program))); err != nil {
			return Tether{}, err
		}
		if errors.Is(unix.Access(path, unix.X_OK), unix.EACCES) {
			return loose(programs), nil
		}
		standIns = append(standIns, path)
	}
	parent, err := openPipe(filepath.Join(dir, "parent"), unix.O_RDWR)
	if err != nil {
		return Tether{}, err
	}
	// Each shell holds this one open for as long as it runs.
	shells, err := openPipe(filepath.Join(dir, "shells"), unix.O_RDONLY)
	if err != nil {
		return Tether{}, errors.Join(err, parent.Close())
	}
	return Tether{Programs: standIns, Close: func() error {
		closed := parent.Close()
		_, err := io.Copy(io.Discard, shells)
		return errors.Join(closed, err, shells.Close())
	}}, nil
}

// openPipe makes a named pipe, and does not wait for its other end. Reads block, since macOS cannot poll one for its end.
func openPipe(path string, mode int) (*os.File, error) {
	if err := unix.Mkfifo(path, 0o600); err != nil {
		return nil, &os.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	fd, err := unix.Open(path, mode|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	if err := unix.SetNonblock(fd, false); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), path), nil
}

// writeProgram holds off forks: a child that shared the open file would make it too busy to run.
func writeProgram(path, text string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(text), 0o700)
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
