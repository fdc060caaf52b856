package command

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/config/configfile"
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

// ReadConfigFile reads a configuration file, or standard input for "-".
func (c *Console) ReadConfigFile(ctx context.Context, path string) (*configfile.File, error) {
	return ReadFile(ctx, c, path, configfile.Read)
}

// AddFileFlag adds the required flag -f.
func AddFileFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVarP(path, "filename", "f", "", `the configuration file, or "-" for standard input`)
	cobra.CheckErr(cmd.MarkFlagRequired("filename"))
}
