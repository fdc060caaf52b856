package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/rehearsal"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

func (a *app) demoCommand() *cobra.Command {
	flags := newSandboxFlags(rehearsal.Native, rehearsal.StockModel)
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch the main commands work on a simulated cluster",
		Long: `Start a sandbox of six nodes and run the real commands against it: install the
network, lower the MTU, turn IPsec on and off, and force an unsafe change.
Your own kubeconfig is never read.`,
		Example: "  cnoctl demo\n  cnoctl demo --operator stock-model",
		Args:    cobra.NoArgs,
		RunE:    a.Run(func(ctx context.Context, _ []string) error { return a.demo(ctx, flags) }),
	}
	cmd.Flags().Var(&flags.rebootTime, "reboot-time", "how long a node takes to reboot")
	cmd.Flags().Var(&flags.operator, "operator", "native is cnoctl's own operator, and stock-model simulates OpenShift's")
	return cmd
}

func (a *app) demo(ctx context.Context, flags *sandboxFlags) error {
	opts, err := a.rehearsalOptions(ctx, flags)
	if err != nil {
		return err
	}
	terminal.Line(a.Prose(), "# Starting a real API server with 3 masters and 3 workers. Nodes and their reboots are simulated.")
	r, err := rehearsal.Start(ctx, opts)
	if err != nil {
		return err
	}
	err = demo{a, r}.play(ctx)
	if ctx.Err() != nil {
		err = errors.New("the demo was interrupted")
	}
	return errors.Join(err, r.Stop())
}

type demo struct {
	*app
	rehearsal *rehearsal.Rehearsal
}

func (d demo) play(ctx context.Context) error {
	for _, scene := range []struct {
		title string
		play  func(context.Context) error
	}{
		{"The operator installs the network.", d.install},
		{"Lower the MTU.", d.command("migrate mtu --to 1354 --yes")},
		{"Turn IPsec on. The MTU has room for it now.", d.command("ipsec enable --yes")},
		{"Turn it off again.", d.command("ipsec disable --yes")},
		{"Someone changes the Geneve port, which is unsafe.", d.unsafeEdit},
		{"Force it through.", d.command("force-reset --yes")},
		{"What happened.", d.command("history")},
	} {
		terminal.Line(d.Prose(), "")
		terminal.Line(d.Prose(), "# %s", scene.title)
		if err := scene.play(ctx); err != nil {
			return err
		}
	}
	return d.verdict()
}

// command runs a real command line against the sandbox.
func (d demo) command(line string) func(context.Context) error {
	return func(ctx context.Context) error {
		terminal.Line(d.Prose(), "$ cnoctl %s", line)
		env := command.Env{In: d.In, Out: d.Prose(), Err: d.Err, Getenv: d.Getenv}
		code := Execute(ctx, env, append(strings.Fields(line), "--kubeconfig", d.rehearsal.Server.Kubeconfig))
		if code != command.ExitDone {
			return fmt.Errorf("cnoctl %s ended with exit status %d", line, code)
		}
		return nil
	}
}

func (d demo) install(ctx context.Context) error {
	if err := d.rehearsal.StartOperator(ctx); err != nil {
		return err
	}
	if err := d.rehearsal.Await(ctx, rehearsal.Installed); err != nil {
		return err
	}
	return d.command("status")(ctx)
}

func (d demo) unsafeEdit(ctx context.Context) error {
	const patch = `{"spec":{"defaultNetwork":{"ovnKubernetesConfig":{"genevePort":6082}}}}`
	terminal.Line(d.Prose(), "$ oc patch network.operator cluster --type=merge -p '%s'", patch)
	network := &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: names.Singleton}}
	merge := client.RawPatch(types.MergePatchType, []byte(patch))
	if err := d.rehearsal.Server.Client.Patch(ctx, network, merge, client.FieldOwner("demo")); err != nil {
		return err
	}
	err := d.rehearsal.Await(ctx, func(view *cluster.View) bool {
		return view.Condition(operv1.OperatorStatusTypeDegraded).Status == operv1.ConditionTrue
	})
	if err != nil {
		return err
	}
	return d.command("status")(ctx)
}

type demoResult struct {
	Reboots    map[string]int `json:"reboots"`
	Violations []string       `json:"violations"`
}

// verdict reports what the simulator saw, which the product has no way to influence.
func (d demo) verdict() error {
	seen := demoResult{d.rehearsal.Cluster.Reboots(), append([]string{}, d.rehearsal.Cluster.Violations()...)}
	var counts []string
	for _, node := range slices.Sorted(maps.Keys(seen.Reboots)) {
		counts = append(counts, fmt.Sprintf("%s %d", node, seen.Reboots[node]))
	}
	err := d.Result(seen, func(w io.Writer) {
		terminal.Line(w, "")
		terminal.Line(w, "# Reboots that the simulator counted: %s.", strings.Join(counts, ", "))
		terminal.Line(w, "# Times that nodes disagreed on the MTU, or encrypted without host support: %d.", len(seen.Violations))
	})
	if len(seen.Violations) > 0 {
		return fmt.Errorf("the simulator saw an unsafe state: %s", seen.Violations[0])
	}
	return err
}
