package cli

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"

	"github.com/cnoctl/cnoctl/internal/cli/command"
)

// matchContexts returns the names that a glob matches, sorted.
// A slash is like any other character, since oc login puts two in every name.
func matchContexts(glob string, contexts []string) (matched []string, _ error) {
	unslashed := strings.NewReplacer("/", "\x00").Replace
	if _, err := path.Match(unslashed(glob), ""); err != nil {
		return nil, fmt.Errorf("--contexts %q: %w", glob, err)
	}
	for _, name := range contexts {
		if matches, _ := path.Match(unslashed(glob), unslashed(name)); matches {
			matched = append(matched, name)
		}
	}
	if len(matched) == 0 {
		return nil, fmt.Errorf("no context matches %q; list them with: oc config get-contexts", glob)
	}
	slices.Sort(matched)
	return matched, nil
}

func (a *app) contextsMatching(glob string) ([]string, error) {
	raw, err := a.kubeconfig("").RawConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	matched, err := matchContexts(glob, slices.Collect(maps.Keys(raw.Contexts)))
	if err != nil {
		return nil, &command.UsageError{Err: err}
	}
	return matched, nil
}

// contextConfig says how to reach the cluster of one context, and never any other.
func (a *app) contextConfig(name string) (*rest.Config, error) {
	loader := a.kubeconfig(name)
	raw, err := loader.RawConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	context := raw.Contexts[name]
	if context == nil {
		return nil, fmt.Errorf("the kubeconfig has no context %q", name)
	}
	// With no server, client-go would try localhost:8080, or the cluster that it runs in.
	if cluster := raw.Clusters[context.Cluster]; cluster == nil || cluster.Server == "" {
		return nil, fmt.Errorf("the kubeconfig has no server for cluster %q", context.Cluster)
	}
	return loader.ClientConfig()
}

// refuseOtherConnections rejects the flags that choose a cluster or a login, beside one that leaves both to a context.
func refuseOtherConnections(flags *pflag.FlagSet, beside string) error {
	for _, name := range []string{"context", "cluster", "server", "user", "token", "client-certificate", "client-key"} {
		if flags.Changed(name) {
			return &command.UsageError{Err: fmt.Errorf("--%s cannot go with --%s, which takes the cluster and the login from the kubeconfig", name, beside)}
		}
	}
	return nil
}
