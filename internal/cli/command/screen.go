package command

import (
	"io"
	"os"

	"golang.org/x/term"

	"github.com/cnoctl/cnoctl/internal/terminal"
)

// screenFor has text wrapped and coloured if w is a terminal, and leaves any other writer as it is.
func screenFor(w io.Writer, getenv func(string) string) io.Writer {
	file, isFile := w.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		return w
	}
	return &terminal.Screen{
		Writer: file,
		Colour: getenv("NO_COLOR") == "" && getenv("TERM") != "dumb",
		Width: func() int {
			width, _, _ := term.GetSize(int(file.Fd())) // an unknown width wraps nothing
			return width
		},
	}
}

// CallProgram has help and hints say program where a command would begin with cnoctl.
func (c *Console) CallProgram(program string) {
	out, err := *terminal.ScreenOf(c.Out), *terminal.ScreenOf(c.Err)
	out.Program, err.Program = program, program
	c.Out, c.Err = &out, &err
}
