package cli

import (
	"context"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/release/version"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/machine"
)

type versionResult struct {
	Version       string `json:"version"`
	Go            string `json:"go"`
	RecordVersion int    `json:"recordVersion"`
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Show which build this is",
		Example: "  cnoctl version",
		Args:    cobra.NoArgs,
		RunE: a.Run(func(context.Context, []string) error {
			build := versionResult{version.String(), runtime.Version(), machine.Version}
			return a.Result(build, func(w io.Writer) {
				terminal.Line(w, "cnoctl %s (%s, record format %d)", build.Version, build.Go, build.RecordVersion)
			})
		}),
	}
}
