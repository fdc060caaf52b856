package cli

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/configfile"
)

// readFile hands a file, or standard input for "-", to a reader.
func readFile[T any](a *app, path string, read func(io.Reader) (T, error)) (value T, err error) {
	if path == "-" {
		return read(a.In)
	}
	file, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer func() { _ = file.Close() }() // only read
	return read(file)
}

func (a *app) readConfigFile(path string) (*configfile.File, error) {
	return readFile(a, path, configfile.Read)
}

func addFileFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVarP(path, "filename", "f", "", `the configuration file, or "-" for standard input`)
	cobra.CheckErr(cmd.MarkFlagRequired("filename"))
}
