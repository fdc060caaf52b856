package login

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// server echoes the body of a request with the token "new" or a client certificate, and refuses any other.
type server struct {
	*httptest.Server
	mu     sync.Mutex
	tokens []string
}

func newServer(t *testing.T) *server {
	s := &server{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		s.mu.Lock()
		s.tokens = append(s.tokens, token)
		s.mu.Unlock()
		if token != "new" && len(r.TLS.PeerCertificates) == 0 {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if _, err := io.Copy(w, r.Body); err != nil {
			t.Error(err)
		}
	}))
	s.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	s.StartTLS()
	t.Cleanup(s.Close)
	return s
}

func (s *server) cluster() *api.Cluster {
	return &api.Cluster{Server: s.URL, CertificateAuthorityData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw})}
}

func (s *server) takeTokens() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	tokens := s.tokens
	s.tokens = nil
	return tokens
}

// post uses a client of its own, as the reads, the watches and the Lease each do.
func post(t *testing.T, config *rest.Config) (accepted bool) {
	client, err := rest.HTTPClientFor(config)
	must(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, config.Host, strings.NewReader("body"))
	must(t, err)
	response, err := client.Do(request)
	must(t, err)
	echo, err := io.ReadAll(response.Body)
	must(t, err)
	must(t, response.Body.Close())
	return string(echo) == "body"
}

// logIn adds a context and makes it the current one.
func logIn(k *api.Config, cluster *api.Cluster, user *api.AuthInfo) {
	k.Clusters["second"], k.AuthInfos["second"] = cluster, user
	k.Contexts["second"], k.CurrentContext = &api.Context{Cluster: "second", AuthInfo: "second"}, "second"
}

func TestOnlyANewLoginToTheSameClusterIsTakenUp(t *testing.T) {
	ours, other := newServer(t), newServer(t)
	certificate, key, err := cert.GenerateSelfSignedCertKey("admin", nil, nil)
	must(t, err)
	renewed := &api.AuthInfo{Token: "new"}
	for name, c := range map[string]struct {
		change    func(*api.Config)
		context   string
		overrides clientcmd.ConfigOverrides
		// from is the context that is taken up; empty for none.
		from string
	}{
		"the same user": {from: "first", change: func(k *api.Config) { k.AuthInfos["first"] = renewed }},
		"a new context": {from: "second", change: func(k *api.Config) { logIn(k, ours.cluster(), renewed) }},
		"a certificate": {from: "second", change: func(k *api.Config) {
			logIn(k, ours.cluster(), &api.AuthInfo{ClientCertificateData: certificate, ClientKeyData: key})
		}},
		"the same user, and then another cluster": {from: "first", change: func(k *api.Config) {
			k.AuthInfos["first"] = renewed
			logIn(k, other.cluster(), &api.AuthInfo{Token: "theirs"})
		}},
		"no change":                   {change: func(*api.Config) {}},
		"a logout":                    {change: func(k *api.Config) { k.AuthInfos["first"] = &api.AuthInfo{} }},
		"an empty file":               {change: func(k *api.Config) { *k = *api.NewConfig() }},
		"another cluster":             {change: func(k *api.Config) { logIn(k, other.cluster(), renewed) }},
		"the context leads elsewhere": {change: func(k *api.Config) { k.Clusters["first"], k.AuthInfos["first"] = other.cluster(), renewed }},
		"another cluster at the same address": {change: func(k *api.Config) {
			logIn(k, &api.Cluster{Server: ours.URL, CertificateAuthorityData: certificate}, renewed)
		}},
		"another cluster behind a proxy": {change: func(k *api.Config) {
			logIn(k, ours.cluster(), renewed)
			k.Clusters["second"].ProxyURL = other.URL
		}},
		"another cluster's user of the same name": {change: func(k *api.Config) {
			logIn(k, other.cluster(), renewed)
			k.Contexts["second"].AuthInfo, k.AuthInfos["first"] = "first", renewed
		}},
		"another cluster, with --server": {
			overrides: clientcmd.ConfigOverrides{ClusterInfo: api.Cluster{Server: ours.URL}},
			change:    func(k *api.Config) { logIn(k, other.cluster(), renewed) },
		},
		"a new context, with --context": {context: "first", change: func(k *api.Config) { logIn(k, ours.cluster(), renewed) }},
		"the same user, with --token": {
			overrides: clientcmd.ConfigOverrides{AuthInfo: api.AuthInfo{Token: "old"}},
			change:    func(k *api.Config) { k.AuthInfos["first"] = renewed },
		},
		"an impersonation": {change: func(k *api.Config) { k.AuthInfos["first"] = &api.AuthInfo{Token: "new", Impersonate: "root"} }},
	} {
		t.Run(name, func(t *testing.T) {
			path, file := filepath.Join(t.TempDir(), "kubeconfig"), api.NewConfig()
			file.Clusters["first"], file.AuthInfos["first"] = ours.cluster(), &api.AuthInfo{Token: "old"}
			file.Contexts["first"], file.CurrentContext = &api.Context{Cluster: "first", AuthInfo: "first"}, "first"
			must(t, clientcmd.WriteToFile(*file, path))
			l, config, err := Open(func(context string) clientcmd.ClientConfig {
				overrides := c.overrides
				overrides.CurrentContext = context
				return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}, &overrides)
			}, c.context)
			must(t, err)
			c.change(file)
			must(t, clientcmd.WriteToFile(*file, path))

			accepted, news, sent := post(t, config), l.TakeNews(), ours.takeTokens()
			if reached := other.takeTokens(); len(reached) > 0 {
				t.Errorf("the other cluster was sent %q", reached)
			}
			if c.from == "" {
				if accepted || news != "" || !slices.Equal(sent, []string{"old"}) {
					t.Errorf("accepted %t, said %q, sent %q", accepted, news, sent)
				}
				return
			}
			if !accepted || !strings.Contains(news, `"`+c.from+`"`) {
				t.Errorf("accepted %t, said %q", accepted, news)
			}
			accepted, news, sent = post(t, config), l.TakeNews(), ours.takeTokens()
			if !accepted || news != "" || len(sent) != 1 || sent[0] == "old" {
				t.Errorf("the next client: accepted %t, said %q, sent %q", accepted, news, sent)
			}
		})
	}
}
