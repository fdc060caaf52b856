// Package login lets a command that runs for hours outlive the credentials that it started with.
package login

import (
	"fmt"
	"net/http"
	"sync"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Login is the credentials that all clients of one config share.
type Login struct {
	kubeconfig kubeconfig

	mu      sync.Mutex
	current credentials
	// renewed sends requests with the current credentials. It is nil while those are the first.
	renewed http.RoundTripper
	// news is the context of a renewal that nobody has been told of.
	news string
}

// Open reads the kubeconfig. After a 401, each client of the config that it returns looks there for a
// newer login to the same cluster. Load returns a fresh reading of a context, or of the current one for
// an empty name. A context that is named here is the only one that is ever used.
func Open(load func(context string) clientcmd.ClientConfig, context string) (*Login, *rest.Config, error) {
	source, config, err := openKubeconfig(load, context)
	if err != nil {
		return nil, nil, err
	}
	l := &Login{kubeconfig: source, current: credentialsOf(config)}
	config.Wrap(func(first http.RoundTripper) http.RoundTripper { return &transport{login: l, first: first} })
	return l, config, nil
}

// TakeNews returns a sentence about the latest renewal, once; it is empty if there has been none since.
func (l *Login) TakeNews() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	context := l.news
	if context == "" {
		return ""
	}
	l.news = ""
	return fmt.Sprintf("Going on with the new login from the kubeconfig's context %q", context)
}

func (l *Login) inUse() (credentials, http.RoundTripper) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current, l.renewed
}

func (l *Login) adopt(found candidate, renewed http.RoundTripper) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if accepted := credentialsOf(found.config); !accepted.equal(l.current) {
		l.current, l.renewed, l.news = accepted, renewed, found.context
	}
}

// transport sits below client-go's own wrappers, so a request arrives with the first credentials on it.
type transport struct {
	login *Login
	first http.RoundTripper
}

func (t *transport) WrappedRoundTripper() http.RoundTripper { return t.first }

func (t *transport) RoundTrip(request *http.Request) (response *http.Response, err error) {
	used, renewed := t.login.inUse()
	if renewed == nil {
		response, err = t.first.RoundTrip(request)
	} else {
		response, err = renewed.RoundTrip(anonymous(request))
	}
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusUnauthorized {
		return response, nil
	}
	for _, found := range t.login.kubeconfig.logins() {
		if credentialsOf(found.config).equal(used) {
			continue
		}
		answer, err := t.repeat(request, found)
		if err != nil {
			_ = response.Body.Close() // its reader gets the other error
			return nil, err
		}
		if answer != nil {
			_ = response.Body.Close() // likewise
			return answer, nil
		}
	}
	return response, nil
}

// repeat sends a request again with another login, and adopts that if the server knows it. The answer
// is nil if the login is of no use. Repeating a write is safe: the server acts on nothing that it answers with 401.
func (t *transport) repeat(request *http.Request, found candidate) (*http.Response, error) {
	renewed, err := rest.TransportFor(found.config)
	if err != nil {
		return nil, fmt.Errorf("using the login of context %q: %w", found.context, err)
	}
	again := anonymous(request)
	if request.Body != nil && request.Body != http.NoBody {
		if request.GetBody == nil {
			return nil, nil
		}
		if again.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	response, err := renewed.RoundTrip(again)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusUnauthorized {
		_ = response.Body.Close() // the first refusal is the one that is passed on
		return nil, nil
	}
	t.login.adopt(found, renewed)
	return response, nil
}

func anonymous(request *http.Request) *http.Request {
	request = utilnet.CloneRequest(request)
	request.Header.Del("Authorization")
	return request
}
