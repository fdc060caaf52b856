// Package cli is cnoctl's command line: flags in, text, JSON or YAML and an exit code out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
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
	"github.com/cnoctl/cnoctl/internal/terminal"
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
	args = a.fitToShell(root, args)
	return a.Execute(ctx, root, args)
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
	root.Long = `cnoctl changes an OpenShift cluster's network. Each change shows its plan, asks,
and then runs as a workflow: a series of steps that is recorded in the cluster,
so that it can be paused, resumed or undone.

It takes all of kubectl's connection flags, such as --server, --token and --as.

Exit status: 0 done or nothing to do, 1 failure, 2 usage, 3 refused,
4 stopped waiting while the workflow is still under way, 5 a person is needed
(only with --exit-code or --exit-on-blocked).`
	root.Example = "  cnoctl demo\n  cnoctl migrate mtu --to 1354 --dry-run"
	a.connection.AddFlags(root.PersistentFlags())
	root.PersistentFlags().VisitAll(func(f *pflag.Flag) { f.Hidden = f.Name != "kubeconfig" && f.Name != "context" })
	root.PersistentFlags().VarP(&a.Output, "output", "o", "output format; markdown is only for plans and history")
	root.SetHelpFunc(helpByJob().Print)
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
				return fmt.Errorf("%s needs a subcommand:\n%s", cmd.CommandPath(), strings.Join(command.Subcommands(cmd), "\n"))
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
		if path := a.Getenv("KUBECONFIG"); path != "" {
			return nil, fmt.Errorf("no cluster to talk to: KUBECONFIG names %s, which is missing or has no current context", path)
		}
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
	file, ok := terminal.ScreenOf(a.Err).Writer.(*os.File)
	if !ok || a.Getenv("TERM") == "dumb" {
		return 0, 0, errors.New("not a terminal")
	}
	return term.GetSize(int(file.Fd()))
}
