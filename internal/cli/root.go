// Package cli is cnoctl's command line: flags in, text or JSON and an exit code out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/offline"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/kube/login"
)

// app is what all commands share.
type app struct {
	*command.Console
	connection *genericclioptions.ConfigFlags
	// loading guards the connection's context, since any client may read the kubeconfig again.
	loading sync.Mutex
	login   *login.Login
	// connected is set once the cluster has answered.
	connected bool
	// session is the last one that was opened.
	session *control.Session
	// cluster is the one that the last plan named.
	cluster *networkchange.Cluster
}

// Execute runs a command line and returns its exit code.
func Execute(ctx context.Context, env command.Env, args []string) int {
	a := newApp(env)
	root := a.rootCommand()
	root.SetOut(a.Out) // the completion command takes its writer when it is made
	return a.Execute(ctx, root, a.fitToShell(root, args))
}

func newApp(env command.Env) *app {
	a := &app{Console: command.NewConsole(env), connection: genericclioptions.NewConfigFlags(false)}
	a.Explain = a.withNextStep
	a.Output.Options = append(a.Output.Options, "markdown")
	return a
}

func (a *app) rootCommand() *cobra.Command {
	root := group("cnoctl", "Change an OpenShift cluster's network safely, in one command",
		a.migrateCommand(), a.ipsecCommand(), a.forceResetCommand(),
		a.applyCommand(), a.planCommand(), offline.ValidateCommand(a.Console), offline.RenderCommand(a.Console),
		a.statusCommand(), a.historyCommand(), a.gatherCommand(),
		a.approveCommand(), a.pauseCommand(), a.resumeCommand(), a.abortCommand(), a.cleanupCommand(),
		a.checkCommand(), a.demoCommand(), a.sandboxCommand(), a.versionCommand(),
	)
	root.Long = `cnoctl changes an OpenShift cluster's network. Every change shows its plan,
survives any crash, and finishes only when the machines prove it.

It takes all of kubectl's connection flags, such as --server, --token and --as.

Exit status: 0 done or nothing to do, 1 failure, 2 usage, 3 refused,
4 stopped waiting while the workflow is still under way, 5 a person is needed
(only with --exit-code or --exit-on-blocked).`
	root.Example = "  cnoctl demo\n  cnoctl migrate mtu --to 1354 --dry-run"
	a.connection.AddFlags(root.PersistentFlags())
	root.PersistentFlags().VisitAll(func(f *pflag.Flag) { f.Hidden = f.Name != "kubeconfig" && f.Name != "context" })
	root.PersistentFlags().VarP(&a.Output, "output", "o", "form of the result; markdown is for plans and history")
	root.PersistentPreRunE = a.checkOutputs
	return root
}

// group is a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.ArbitraryArgs, SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && !cmd.HasParent() {
				return cmd.Help()
			}
			if len(args) == 0 {
				return fmt.Errorf("%q needs a subcommand", cmd.CommandPath())
			}
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				return fmt.Errorf("unknown command %q; did you mean %q?", args[0], near[0])
			}
			return fmt.Errorf("unknown command %q", args[0])
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}

func (a *app) open(ctx context.Context) (*control.Session, error) {
	config, err := a.restConfig()
	if err != nil {
		return nil, err
	}
	session, err := control.Open(ctx, config)
	a.session, a.connected = session, err == nil
	return session, err
}

// restConfig says how to reach the cluster that the flags and the kubeconfig choose.
func (a *app) restConfig() (*rest.Config, error) {
	a.loading.Lock()
	chosen := *a.connection.Context
	a.loading.Unlock()
	loader := a.kubeconfig(chosen)
	// With no kubeconfig at all, client-go would try localhost:8080.
	if raw, err := loader.RawConfig(); err == nil && *a.connection.APIServer == "" && noCluster(raw, chosen) {
		return nil, errors.New("no cluster to talk to: log in, set KUBECONFIG or pass --kubeconfig " +
			"(to try cnoctl without one, run: cnoctl demo)")
	}
	current, config, err := login.Open(a.kubeconfig, chosen)
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("the kubeconfig names no cluster")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	a.login = current
	return config, nil
}

// kubeconfig reads the kubeconfig afresh, with the connection flags but for --context.
func (a *app) kubeconfig(context string) clientcmd.ClientConfig {
	a.loading.Lock()
	defer a.loading.Unlock()
	// The loader takes a copy of the flags, and has no other way to be given a context.
	flag := a.connection.Context
	defer func() { a.connection.Context = flag }()
	a.connection.Context = &context
	return a.connection.ToRawKubeConfigLoader()
}

func noCluster(raw clientcmdapi.Config, context string) bool {
	return raw.CurrentContext == "" && context == ""
}

func (a *app) screenSize() (width, height int, err error) {
	file, ok := a.Err.(*os.File)
	if !ok || a.Getenv("TERM") == "dumb" {
		return 0, 0, errors.New("not a terminal")
	}
	return term.GetSize(int(file.Fd()))
}
