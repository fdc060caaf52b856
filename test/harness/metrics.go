package harness

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
)

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	Must(t, listener.Close())
	return listener.Addr().String()
}

// Endpoint is where a program serves its metrics over TLS.
type Endpoint struct {
	Address, CertDir string

	t     testing.TB
	roots *x509.CertPool
}

// NewEndpoint returns an endpoint that has no certificate yet.
func NewEndpoint(t testing.TB) *Endpoint {
	return &Endpoint{Address: FreeAddress(t), CertDir: t.TempDir(), t: t, roots: x509.NewCertPool()}
}

// Flags make the operator serve the endpoint.
func (e *Endpoint) Flags() []string {
	return []string{"--metrics-bind-address=" + e.Address, "--metrics-cert-dir=" + e.CertDir}
}

// IssueCertificate stands in for the service CA. From now on, Get trusts the new certificate alone.
func (e *Endpoint) IssueCertificate() {
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	Must(e.t, err)
	Must(e.t, os.WriteFile(filepath.Join(e.CertDir, "tls.crt"), chain, 0o600))
	Must(e.t, os.WriteFile(filepath.Join(e.CertDir, "tls.key"), key, 0o600))
	e.roots, err = cert.NewPoolFromBytes(chain)
	Must(e.t, err)
}

// Get scrapes over a new connection, with a bearer token unless that is empty. With no answer, it returns 0 and the reason.
func (e *Endpoint) Get(token string) (code int, body string) {
	request, err := http.NewRequestWithContext(e.t.Context(), http.MethodGet, "https://"+e.Address+"/metrics", nil)
	Must(e.t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: e.roots}, DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { Must(e.t, response.Body.Close()) }()
	text, err := io.ReadAll(response.Body)
	Must(e.t, err)
	return response.StatusCode, string(text)
}

// Await waits for one scrape to have all these lines.
func (e *Endpoint) Await(token string, lines ...string) {
	e.t.Helper()
	var body string
	found := Poll(func() bool {
		_, body = e.Get(token)
		for _, line := range lines {
			if !strings.Contains(body, "\n"+line+"\n") {
				return false
			}
		}
		return true
	})
	if !found {
		e.t.Fatalf("no scrape had %q; the last:\n%s", lines, body)
	}
}

// Token creates a ServiceAccount that may get these paths and nothing else, and returns its token.
func (w *World) Token(name string, paths ...string) string {
	w.t.Helper()
	ctx, meta := w.t.Context(), metav1.ObjectMeta{Name: name}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name}}
	Must(w.t, w.Client.Create(ctx, account))
	Must(w.t, w.Client.Create(ctx, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{Verbs: []string{"get"}, NonResourceURLs: paths}}}))
	Must(w.t, w.Client.Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: Namespace, Name: name}},
	}))
	request := &authenticationv1.TokenRequest{}
	Must(w.t, w.Client.SubResource("token").Create(ctx, account, request))
	return request.Status.Token
}
