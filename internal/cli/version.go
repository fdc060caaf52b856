package cli

import (
	"context"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/release/version"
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
		RunE: a.run(func(context.Context, []string) error {
			build := versionResult{version.String(), runtime.Version(), machine.Version}
			return a.result(build, func(w io.Writer) {
				ui.Line(w, "cnoctl %s (%s, record format %d)", build.Version, build.Go, build.RecordVersion)
			})
		}),
	}
}
