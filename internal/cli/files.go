package cli

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/config/configfile"
)

// readFile hands a file, or standard input for "-", to a reader. Ctrl-C ends the wait for a pipe or a terminal.
func readFile[T any](ctx context.Context, a *app, path string, read func(io.Reader) (T, error)) (none T, err error) {
	from := a.In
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

func (a *app) readConfigFile(ctx context.Context, path string) (*configfile.File, error) {
	return readFile(ctx, a, path, configfile.Read)
}

func addFileFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVarP(path, "filename", "f", "", `the configuration file, or "-" for standard input`)
	cobra.CheckErr(cmd.MarkFlagRequired("filename"))
}
