package command

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/migrations"
)

// ReadFile hands a file, or standard input for "-", to a reader. Ctrl-C ends the wait for a pipe or a terminal.
func ReadFile[T any](ctx context.Context, c *Console, path string, read func(io.Reader) (T, error)) (none T, err error) {
	from := c.In
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return none, err
		}
		defer func() { _ = file.Close() }() // only read
		from = file
	}
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read(from)
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, errors.New("interrupted")
	}
}

// ReadConfigFile reads files, folders and standard input, for "-", as one configuration.
func (c *Console) ReadConfigFile(ctx context.Context, paths ...string) (*configfile.File, error) {
	inputs, err := Paths(paths).Files()
	if err != nil {
		return nil, err
	}
	for i := range inputs {
		input := &inputs[i]
		if input.Unread {
			continue
		}
		if input.Data, err = ReadFile(ctx, c, input.Name, configfile.ReadBounded); err != nil {
			return nil, err
		}
		switch {
		case len(inputs) == 1 && !input.InFolder:
			input.Name = ""
		case input.Name == "-":
			input.Name = "standard input"
		}
	}
	return configfile.Combine(inputs), nil
}

// ReadOneChange is ReadConfigFile for a command that acts on what it reads.
func (c *Console) ReadOneChange(ctx context.Context, paths ...string) (*configfile.File, error) {
	file, err := c.ReadConfigFile(ctx, paths...)
	if err != nil {
		return nil, err
	}
	if faults := file.SeveralChanges(); len(faults) > 0 {
		return nil, &migrations.Refusal{Verdict: string(config.Invalid), Faults: faults}
	}
	c.PrintNotes(file)
	return file, nil
}

// PrintNotes says on standard error what was left out of a configuration.
func (c *Console) PrintNotes(file *configfile.File) {
	terminal.Lines(c.Err, "Note: ", file.Notes)
}

// AddFileFlag adds the required flag -f.
func AddFileFlag(cmd *cobra.Command, paths *Paths) {
	cmd.Flags().VarP(paths, "filename", "f", PathsHelp)
	cobra.CheckErr(cmd.MarkFlagRequired("filename"))
}
