package trustbundle

import (
	"os"
	"path/filepath"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"

	st "github.com/cnoctl/cnoctl/internal/operator/controllers/controllertest"
	"github.com/cnoctl/cnoctl/internal/operator/controllers/pki"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
)

func someCA(t *testing.T) string {
	ca, err := pki.NewCA("test", false, rt.Now())
	rt.Must(t, err)
	text, err := certutil.EncodeCertificates(ca.Cert)
	rt.Must(t, err)
	return string(text)
}

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "cas.pem")
	rt.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func trusting(t *testing.T, user string) *st.Bench {
	proxy := &configv1.Proxy{ObjectMeta: st.Meta("", "cluster"), Spec: configv1.ProxySpec{TrustedCA: configv1.ConfigMapNameReference{Name: "user"}}}
	return st.New(t, proxy, st.ConfigMap(UserNamespace, "user", bundleKey, user))
}

func TestTheMergedBundleReachesOnlyThoseWhoAsk(t *testing.T) {
	user, system := someCA(t), someCA(t)
	b := trusting(t, user)
	for name, label := range map[string]string{"asks": "true", "declines": "false"} {
		cm := st.ConfigMap("app", name, "own", "kept")
		cm.Labels = map[string]string{injectLabel: label}
		rt.Must(t, b.Create(t.Context(), cm))
	}
	b.Settle(Publisher(b, file(t, system)))
	writes := b.Settle(Injector(b))
	if data := st.Get[corev1.ConfigMap](b, "app", "asks").Data; writes != 1 || data[bundleKey] != user+"\n"+system || data["own"] != "kept" {
		t.Errorf("%d writes gave %v", writes, data)
	}
}

func TestNoPartialBundleIsPublished(t *testing.T) {
	good := someCA(t)
	for _, c := range []struct{ user, systemFile string }{{"junk", file(t, good)}, {good, file(t, "junk")}, {good, file(t, "") + ".gone"}, {good, ""}} {
		b := trusting(t, c.user)
		if _, err := Publisher(b, c.systemFile).Sync(t.Context()); b.Writes > 0 || (err == nil) != (c.systemFile == "") {
			t.Errorf("%+v: %d writes, error %v", c, b.Writes, err)
		}
	}
}
