package login

import (
	"bytes"
	"cmp"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// kubeconfig finds logins to the cluster that a command began with.
type kubeconfig struct {
	load func(context string) clientcmd.ClientConfig
	// context and first are what the command began with.
	context string
	first   *rest.Config
	// pinned is set if the user has named the context.
	pinned bool
}

// candidate is a login that the kubeconfig holds.
type candidate struct {
	context string
	config  *rest.Config
}

func openKubeconfig(load func(context string) clientcmd.ClientConfig, context string) (kubeconfig, *rest.Config, error) {
	loader := load(context)
	config, err := loader.ClientConfig()
	if err != nil {
		return kubeconfig{}, nil, err
	}
	raw, err := loader.RawConfig()
	if err != nil {
		return kubeconfig{}, nil, err
	}
	first := rest.CopyConfig(config)
	// A file may be replaced later, so its present content is what counts.
	if err := rest.LoadTLSFiles(first); err != nil {
		return kubeconfig{}, nil, err
	}
	return kubeconfig{load: load, context: cmp.Or(context, raw.CurrentContext), first: first, pinned: context != ""}, config, nil
}

// logins returns those of the first context and of the present one: oc login renews the
// former, or makes a new context the present one. A kubeconfig that is being written has none.
func (k kubeconfig) logins() (found []candidate) {
	contexts := []string{k.context}
	if raw, err := k.load("").RawConfig(); err == nil && !k.pinned {
		contexts = append(contexts, raw.CurrentContext)
	}
	for _, context := range slices.Compact(contexts) {
		if login, usable := k.loginOf(context); usable {
			found = append(found, login)
		}
	}
	return found
}

func (k kubeconfig) loginOf(context string) (candidate, bool) {
	loader := k.load(context)
	config, err := loader.ClientConfig()
	if err != nil {
		return candidate{}, false
	}
	raw, err := loader.RawConfig()
	if err != nil || rest.LoadTLSFiles(config) != nil {
		return candidate{}, false
	}
	usable := sameCluster(k.first, config) && servesOnly(raw, context, config.Host) && hasCredentials(config)
	return candidate{context: context, config: config}, usable && reflect.DeepEqual(k.first.Impersonate, config.Impersonate)
}

// sameCluster asks for more than the address, which two clusters share when each is behind a tunnel or a proxy.
func sameCluster(a, b *rest.Config) bool {
	return sameAddress(a.Host, b.Host) && proxyOf(a) == proxyOf(b) &&
		a.ServerName == b.ServerName && a.Insecure == b.Insecure && bytes.Equal(a.CAData, b.CAData)
}

func sameAddress(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// proxyOf returns the kubeconfig's proxy-url, which is the same for every request.
func proxyOf(config *rest.Config) string {
	if config.Proxy == nil {
		return ""
	}
	address, err := config.Proxy(&http.Request{})
	if err != nil || address == nil {
		return ""
	}
	return address.String()
}

// servesOnly reports whether every context with this one's user leads to an address. Otherwise the user's
// token may be another cluster's: that context may share the name, or --server may override this one's cluster.
func servesOnly(raw clientcmdapi.Config, context, address string) bool {
	own := raw.Contexts[context]
	if own == nil {
		return false
	}
	for _, other := range raw.Contexts {
		cluster := raw.Clusters[other.Cluster]
		if other.AuthInfo == own.AuthInfo && (cluster == nil || !sameAddress(cluster.Server, address)) {
			return false
		}
	}
	return true
}

// credentials are the parts of a config that say who the user is.
type credentials struct {
	token, certificate, username, password string
	exec                                   *clientcmdapi.ExecConfig
	provider                               *clientcmdapi.AuthProviderConfig
}

func credentialsOf(config *rest.Config) credentials {
	return credentials{
		token: config.BearerToken, certificate: cmp.Or(config.CertFile, string(config.CertData)),
		username: config.Username, password: config.Password, exec: config.ExecProvider, provider: config.AuthProvider,
	}
}

func (c credentials) equal(other credentials) bool { return reflect.DeepEqual(c, other) }

// hasCredentials is false after oc logout. Without any, a request would pass as the anonymous user's.
func hasCredentials(config *rest.Config) bool { return credentialsOf(config) != credentials{} }

// ByToken reports whether a config logs in without a client certificate. The API server checks a
// certificate by itself, but for a token of oc login it needs the OAuth server, and so the pod network.
func ByToken(config *rest.Config) bool {
	return hasCredentials(config) && credentialsOf(config).certificate == ""
}
