package offline

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/internal/release"
	"github.com/cnoctl/cnoctl/internal/release/version"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/render"
)

const renderHelp = `Print the objects that the operator would apply for a configuration, with no
cluster. Images come from the operator's environment variables, such as OVN_IMAGE,
and the API server's address from APISERVER_OVERRIDE_HOST and _PORT.

Add-ons are rendered for plain Kubernetes, unless --platform is given or the file
also holds a network: then for OpenShift.`

// RenderCommand is cnoctl render.
func RenderCommand(c *command.Console) *cobra.Command {
	var flags inputFlags
	cmd := &cobra.Command{
		Use:     "render -f FILE",
		Short:   "Print the objects that a configuration deploys",
		Long:    renderHelp,
		Example: "  cnoctl render -f sample-config.yaml --host-mtu 1500",
		Args:    cobra.NoArgs,
		RunE:    c.Run(func(ctx context.Context, _ []string) error { return renderTo(ctx, c, &flags, "-") }),
	}
	command.AddFileFlag(cmd, &flags.files)
	return flags.addTo(cmd)
}

// ExecuteRenderer runs cluster-network-renderer, which is cnoctl render under its older flags.
func ExecuteRenderer(ctx context.Context, env command.Env, args []string) int {
	c := command.NewConsole(env)
	return c.Execute(ctx, RendererCommand(c), args)
}

// RendererCommand is cluster-network-renderer: cnoctl render under its older flags.
func RendererCommand(c *command.Console) *cobra.Command {
	var flags inputFlags
	var out string
	cmd := &cobra.Command{
		Use:     "cluster-network-renderer --config FILE --out FILE",
		Long:    renderHelp,
		Example: "  cluster-network-renderer --config sample-config.yaml --out out.yaml",
		Version: version.String(),
		Args:    cobra.NoArgs,
		RunE:    c.Run(func(ctx context.Context, _ []string) error { return renderTo(ctx, c, &flags, out) }),
	}
	cmd.SetHelpFunc(command.Help{}.Print)
	cmd.Flags().Var(&flags.files, "config", command.PathsHelp)
	cmd.Flags().StringVar(&out, "out", "-", `the file to write, or "-" for standard output`)
	cobra.CheckErr(cmd.MarkFlagRequired("config"))
	return flags.addTo(cmd)
}

func renderTo(ctx context.Context, c *command.Console, flags *inputFlags, out string) error {
	inputs, err := flags.files.Files()
	if err != nil {
		return err
	}
	isOut := func(input configfile.Input) bool { return !input.Unread && sameFile(out, input.Name) }
	if slices.ContainsFunc(inputs, isOut) || sameFile(out, flags.applied) {
		return &command.UsageError{Err: errors.New("--out would overwrite an input file")}
	}
	objects, err := renderObjects(ctx, c, flags)
	if err != nil {
		return err
	}
	if out == "-" {
		return PrintObjects(c, objects)
	}
	stream, err := Stream(objects)
	if err != nil {
		return err
	}
	return os.WriteFile(out, stream, 0o644)
}

// ObjectList is the JSON result of a command that prints objects.
type ObjectList struct {
	APIVersion string                       `json:"apiVersion"`
	Kind       string                       `json:"kind"`
	Items      []*unstructured.Unstructured `json:"items"`
}

// PrintObjects writes a YAML stream, or a List if --output asks for JSON or YAML.
func PrintObjects(c *command.Console, objects []*unstructured.Unstructured) error {
	stream, err := Stream(objects)
	if err != nil {
		return err
	}
	list := ObjectList{"v1", "List", append([]*unstructured.Unstructured{}, objects...)}
	if err := c.Result(list, func(w io.Writer) { _, err = w.Write(stream) }); err != nil {
		return err
	}
	return err
}

func sameFile(a, b string) bool {
	first, err1 := os.Stat(a)
	second, err2 := os.Stat(b)
	return err1 == nil && err2 == nil && first.Mode().IsRegular() && os.SameFile(first, second)
}

func renderObjects(ctx context.Context, c *command.Console, flags *inputFlags) ([]*unstructured.Unstructured, error) {
	in, err := readInput(ctx, c, flags)
	if err != nil {
		return nil, err
	}
	result := in.judge()
	if spec := result.Spec; spec != nil && !config.ThirdParty(spec) && config.PodMTU(spec) == 0 {
		terminal.Line(c.Err, "Warning: the file sets no MTU, so hosts of MTU %d are assumed; pass --host-mtu if yours differ",
			AssumedHostMTU)
		in.cluster.HostMTU = AssumedHostMTU
		result = in.judge()
	}
	if in.file.Change != nil {
		planned, err := in.verdict("")
		if err != nil {
			return nil, err
		}
		result = planned.Result
	}
	if result.Verdict != config.OK {
		return nil, &migrations.Refusal{Verdict: string(result.Verdict), Faults: result.Errors}
	}
	if !in.file.HasNetwork() && in.file.Addons == nil {
		return nil, &migrations.Refusal{Verdict: string(config.Invalid), Faults: in.file.SeveralChanges()}
	}
	c.PrintNotes(in.file)
	terminal.Lines(c.Err, "Warning: ", result.Warnings)
	addons, err := renderAddons(c, in)
	if err != nil {
		return addons, err
	}
	if result.Spec == nil {
		return addons, nil
	}
	facts := Facts(release.From(c.Getenv), cmp.Or(in.cluster.Platform, in.file.Platform))
	_, cluster, err := in.file.Onto(in.applied.Network, nil)
	if err != nil {
		return nil, err
	}
	facts.Diagnostics = cluster.NetworkDiagnostics
	network, err := render.Objects(config.Recorded(result.Spec), facts)
	return append(network, addons...), err
}
