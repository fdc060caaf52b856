// Package proxy stands between a program under test and its API server. It
// records writes, lets a test stop any one of them, and stages outages.
package proxy

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
)

// Proxy is a reverse proxy on loopback.
type Proxy struct {
	// Config leads through the proxy, with no client-side rate limit.
	Config *rest.Config

	server  *httptest.Server
	forward *httputil.ReverseProxy
	decoder runtime.Decoder

	mu     sync.Mutex
	token  string
	away   bool
	hooks  Hooks
	writes []Write
}

// Start starts a proxy whose clients act with upstream's credentials. The
// scheme serves to record protobuf bodies as JSON.
func Start(upstream *rest.Config, scheme *runtime.Scheme) (*Proxy, error) {
	target, err := url.Parse(upstream.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(upstream)
	if err != nil {
		return nil, err
	}
	// Broken connections are this proxy's purpose, not news.
	quiet := log.New(io.Discard, "", 0)
	p := &Proxy{decoder: serializer.NewCodecFactory(scheme).UniversalDeserializer(), token: rand.Text()}
	p.forward = &httputil.ReverseProxy{Transport: transport, FlushInterval: -1, ErrorLog: quiet, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Header.Del("Authorization")
	}}
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(p.serve))
	p.server.EnableHTTP2, p.server.Config.ErrorLog = true, quiet
	p.server.StartTLS()
	p.Config = &rest.Config{Host: p.server.URL, BearerToken: p.token, QPS: -1}
	p.Config.CAData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
	return p, nil
}

// Close breaks all connections and stops the proxy. It may be called again.
func (p *Proxy) Close() {
	p.BeginOutage()
	p.server.Close()
}

// BeginOutage breaks every connection, watches included, and answers 503 until EndOutage.
func (p *Proxy) BeginOutage() {
	p.setAway(true)
	p.BreakWatches()
}

// EndOutage lets requests through again.
func (p *Proxy) EndOutage() { p.setAway(false) }

// BreakWatches breaks every open connection; clients may reconnect at once.
func (p *Proxy) BreakWatches() { p.server.CloseClientConnections() }

// AcceptOnly breaks every connection, and from now on answers 401 to any other token. It returns the former one.
func (p *Proxy) AcceptOnly(token string) (former string) {
	p.mu.Lock()
	former, p.token = p.token, token
	p.mu.Unlock()
	p.BreakWatches()
	return former
}

func (p *Proxy) setAway(away bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.away = away
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	token, away, hooks := p.token, p.away, p.hooks
	p.mu.Unlock()
	switch {
	case r.Header.Get("Authorization") != "Bearer "+token:
		refuse(w, apierrors.NewUnauthorized("use the proxy's own kubeconfig"))
	case away:
		refuse(w, apierrors.NewServiceUnavailable("the API server is away"))
	case r.Method == http.MethodGet || r.Method == http.MethodHead:
		p.forward.ServeHTTP(w, r)
	default:
		// A write that was let through lands even if its sender dies meanwhile.
		ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
		defer cancel()
		if err := p.serveWrite(w, r.WithContext(ctx), hooks); err != nil {
			refuse(w, err)
		}
	}
}

// refuse answers as the API server would: with err's own status if it has one, else 500.
func refuse(w http.ResponseWriter, err error) {
	failure, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		failure = apierrors.NewInternalError(err)
	}
	status := failure.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	w.WriteHeader(int(status.Code))
	// If this fails the client is gone, and there is nobody to tell.
	_ = json.NewEncoder(w).Encode(status)
}
