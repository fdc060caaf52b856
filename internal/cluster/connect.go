package cluster

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/cnoctl/cnoctl/internal/kube"
)

const (
	// requestTimeout keeps a dead connection from holding up a pass for ever.
	requestTimeout = 30 * time.Second
	// discoveryGrace is what a discovery request still gets after an interrupt, since cleaning up may need one.
	discoveryGrace = time.Second
)

// WithTimeout returns a copy of a config whose requests end, unless the user has set a limit of their own.
func WithTimeout(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	if config.Timeout == 0 {
		config.Timeout = requestTimeout
	}
	return config
}

// Connect returns the Cluster that a config names. It sends no request yet.
func Connect(config *rest.Config) (*Cluster, error) {
	return ConnectUntil(context.Background(), config)
}

// ConnectUntil is Connect for a command. The client's discovery requests take no context, so this one ends them.
func ConnectUntil(ctx context.Context, config *rest.Config) (*Cluster, error) {
	config = WithTimeout(config)
	config.QPS = -1 // the server's priority and fairness does the limiting
	clock := &skew{}
	config.Wrap(clock.measuring)
	live, err := newClient(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	c := New(live, time.Now)
	c.skew = clock
	return c, nil
}

func newClient(ctx context.Context, config *rest.Config) (client.Client, error) {
	discovery := rest.CopyConfig(config)
	discovery.Wrap(func(next http.RoundTripper) http.RoundTripper { return endingWith(ctx, next) })
	httpClient, err := rest.HTTPClientFor(discovery)
	if err != nil {
		return nil, err
	}
	mapper, err := apiutil.NewDynamicRESTMapper(discovery, httpClient)
	if err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: kube.Scheme(), Mapper: mapper})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (send roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	return send(request)
}

func endingWith(ctx context.Context, next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		// The body is read after this returns. client-go ends the request's own context once it has been.
		sending, cancel := context.WithCancel(request.Context())
		forget := context.AfterFunc(ctx, func() { time.AfterFunc(discoveryGrace, cancel) })
		context.AfterFunc(sending, func() { forget() })
		return next.RoundTrip(request.WithContext(sending))
	})
}
