package pki

import (
	"crypto/x509"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	certutil "k8s.io/client-go/util/cert"

	"github.com/cnoctl/cnoctl/internal/names"
	st "github.com/cnoctl/cnoctl/internal/operator/controllers/controllertest"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
)

const ns = names.OVNNamespace

func request(name, commonName string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": group + "/v1", "kind": "OperatorPKI", "metadata": map[string]any{"namespace": ns, "name": name},
		"spec": map[string]any{"targetCert": map[string]any{"commonName": commonName}},
	}}
}

func certIn(t *testing.T, b *st.Bench, name string) *x509.Certificate {
	t.Helper()
	pair, err := PairIn(st.Get[corev1.Secret](b, ns, name))
	rt.Must(t, err)
	return pair.Cert
}

// verify checks x-cert against the bundle as a peer would, and returns the bundle.
func verify(t *testing.T, b *st.Bench, host string) []*x509.Certificate {
	t.Helper()
	text := []byte(st.Get[corev1.ConfigMap](b, ns, "x-ca").Data[bundleKey])
	roots, err := certutil.NewPoolFromBytes(text)
	rt.Must(t, err)
	for _, use := range []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth} {
		_, err = certIn(t, b, "x-cert").Verify(x509.VerifyOptions{Roots: roots, DNSName: host, CurrentTime: b.Time, KeyUsages: []x509.ExtKeyUsage{use}})
		rt.Must(t, err)
	}
	bundle, err := certutil.ParseCertsPEM(text)
	rt.Must(t, err)
	return bundle
}

func TestTheTargetStaysValidThroughACARotation(t *testing.T) {
	b := st.New(t, request("x", "127.0.0.1"))
	c, start := Controller(b, b.Now), b.Time
	b.Settle(c)
	first := certIn(t, b, "x-ca")
	for _, step := range []struct{ day, writes, bundle int }{
		{90, 0, 1}, {92, 1, 1}, // the target is renewed at half its life
		{3190, 1, 1},
		{3286, 2, 2}, // a new CA; the target is due, but waits for the bundle to spread
		{3288, 1, 2},
		{3649, 1, 2}, {3651, 1, 1}, // the old CA leaves when it expires
	} {
		b.Time = start.Add(time.Duration(step.day) * day)
		writes, bundle := b.Settle(c), verify(t, b, "127.0.0.1")
		ca := certIn(t, b, "x-ca")
		if writes != step.writes || len(bundle) != step.bundle || !bundle[0].Equal(ca) || ca.Equal(first) != (step.day < 3285) {
			t.Errorf("%d writes and %d CAs, led by %s; want %+v", writes, len(bundle), bundle[0].Subject, step)
		}
	}
}

func TestValidSecretsOfAnotherMakerAreLeftUntouched(t *testing.T) {
	b := st.New(t, request("x", "peer"))
	// Like stock's: RSA keys, and the CA after the target in tls.crt.
	ca, err := NewCA("stock", true, b.Time.Add(-400*day))
	rt.Must(t, err)
	key, err := newKey(true)
	rt.Must(t, err)
	cert, err := ca.Issue(x509.Certificate{DNSNames: []string{"peer"}}, key.Public(), b.Time.Add(-30*day), targetLifetime)
	rt.Must(t, err)
	k := keeper{api: b, namespace: ns}
	caSecret, target := &corev1.Secret{ObjectMeta: k.meta("x-ca")}, &corev1.Secret{ObjectMeta: k.meta("x-cert")}
	rt.Must(t, k.store(t.Context(), caSecret, ca))
	rt.Must(t, k.store(t.Context(), target, &Pair{cert, key}))
	target.Annotations, target.Data[corev1.TLSCertKey] = nil, append(target.Data[corev1.TLSCertKey], caSecret.Data[corev1.TLSCertKey]...)
	rt.Must(t, b.Update(t.Context(), target))
	rt.Must(t, b.Create(t.Context(), st.ConfigMap(ns, "x-ca", bundleKey, "# stock\n"+string(caSecret.Data[corev1.TLSCertKey]))))
	if writes := b.Settle(Controller(b, b.Now)); writes != 0 {
		t.Errorf("%d writes", writes)
	}
}

func TestLostPartsComeBackUnderTheSameCA(t *testing.T) {
	b := st.New(t, request("x", "old"))
	c := Controller(b, b.Now)
	b.Settle(c)
	ca := certIn(t, b, "x-ca")
	rt.Must(t, b.Delete(t.Context(), st.Get[corev1.ConfigMap](b, ns, "x-ca")))
	rt.Must(t, b.Delete(t.Context(), request("x", "old")))
	rt.Must(t, b.Create(t.Context(), request("x", "new")))
	b.Settle(c)
	if bundle := verify(t, b, "new"); !bundle[0].Equal(ca) {
		t.Error("the CA changed")
	}
}

func TestADamagedCAIsReportedAndKeptAndHoldsUpNoOther(t *testing.T) {
	damaged := &corev1.Secret{ObjectMeta: st.Meta(ns, "a-ca"), Data: map[string][]byte{corev1.TLSPrivateKeyKey: []byte("precious")}}
	b := st.New(t, request("a", "a"), request("x", "x"), damaged)
	if _, err := Controller(b, b.Now).Sync(t.Context()); err == nil || !strings.Contains(err.Error(), "restore Secret a-ca") {
		t.Errorf("got %v", err)
	}
	if key := st.Get[corev1.Secret](b, ns, "a-ca").Data[corev1.TLSPrivateKeyKey]; string(key) != "precious" {
		t.Error("the key was overwritten")
	}
	verify(t, b, "x")
}

func TestStockCanTakeTheIPsecCABack(t *testing.T) {
	b := st.New(t, request("signer", "ovn-kubernetes-signer"))
	b.Settle(Controller(b, b.Now))
	secret := st.Get[corev1.Secret](b, ns, "signer-ca")
	if !strings.HasPrefix(string(secret.Data[corev1.TLSPrivateKeyKey]), "-----BEGIN RSA PRIVATE KEY") ||
		secret.Annotations["auth.openshift.io/certificate-not-after"] != "2036-02-27T12:00:00Z" {
		t.Errorf("not an RSA key, or wrong annotations: %v", secret.Annotations)
	}
}
