package e2e_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"github.com/prometheus/client_golang/prometheus"
	batchv1 "k8s.io/api/batch/v1"
	certv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/operator"
	"github.com/cnoctl/cnoctl/internal/release"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestTheSideControllersServeANewCluster(t *testing.T) {
	systemCAs, _, err := certutil.GenerateSelfSignedCertKey("public.invalid", nil, nil)
	h.Must(t, err)
	systemFile := filepath.Join(t.TempDir(), "cas.pem")
	h.Must(t, os.WriteFile(systemFile, systemCAs, 0o600))
	w := suite.New(t, h.Options{Uninstalled: true, Operator: func(ctx context.Context, proxy *sandbox.Proxy, _ io.Writer) error {
		return operator.Run(ctx, proxy.Config, operator.Options{
			Identity: "side", Release: release.From(func(string) string { return "" }), SystemCABundle: systemFile,
			MetricsAddress: "0", ProbeAddress: "0", Registry: prometheus.NewRegistry(), Log: logr.Discard(),
		})
	}})
	expectInstallWaitsForTheProbe(t, w)
	expectNodeCertificate(t, w)
	expectIngressLabels(t, w)

	asking := &corev1.ConfigMap{ObjectMeta: objectNamed("default", "asking")}
	asking.Labels = map[string]string{"config.openshift.io/inject-trusted-cabundle": "true"}
	h.Must(t, w.Client.Create(t.Context(), asking))
	w.Eventually("the CAs are injected", func() bool {
		return h.Get[corev1.ConfigMap](w, "default", "asking").Data["ca-bundle.crt"] == string(systemCAs)
	})

	proxy := h.Get[configv1.Proxy](w, "", "cluster")
	w.Patch(proxy, `{"spec":{"httpProxy":"proxy.invalid"}}`)
	h.Equal(t, "the reason", w.AwaitCondition("Degraded", "True").Reason, "InvalidProxyConfig")
	w.Patch(proxy, `{"spec":{"httpProxy":"http://proxy.invalid:3128"}}`)
	w.AwaitCondition("Degraded", "False")
	h.Contains(t, h.Get[configv1.Proxy](w, "", "cluster").Status.NoProxy, "10.128.0.0/14", "api-int.sandbox.invalid")
}

func objectNamed(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func expectInstallWaitsForTheProbe(t *testing.T, w *h.World) {
	probed := &corev1.ConfigMap{ObjectMeta: objectNamed(h.Namespace, "mtu"), Data: map[string]string{"mtu": "1500"}}
	h.Must(t, w.Client.Delete(t.Context(), probed))
	w.StartOperator()
	w.Eventually("the install waits for the prober", func() bool {
		return h.Find[batchv1.Job](w, h.Namespace, "mtu-prober") != nil && strings.Contains(w.Condition("Progressing").Message, "mtu-prober")
	})
	h.Must(t, w.Client.Create(t.Context(), probed))
	w.AwaitWorkflow("Install", "Succeeded")
	h.Equal(t, "the journal", outcomes(w), []string{"Install Succeeded"})
	w.Eventually("the prober is removed", func() bool {
		return h.Find[batchv1.Job](w, h.Namespace, "mtu-prober") == nil && h.Find[rbacv1.RoleBinding](w, h.Namespace, "mtu-prober") == nil
	})
}

func expectNodeCertificate(t *testing.T, w *h.World) {
	const namespace = "openshift-ovn-kubernetes"
	askForSigner(t, w, namespace)
	w.Eventually("the signer has a CA", func() bool { return h.Find[corev1.Secret](w, namespace, "signer-cert") != nil })
	node := slices.Sorted(maps.Keys(w.Machines()))[0]
	w.Patch(&corev1.Node{ObjectMeta: objectNamed("", node)}, `{"metadata":{"annotations":{"k8s.ovn.org/node-chassis-id":"chassis"}}}`)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	h.Must(t, err)
	request, err := certutil.MakeCSR(key, &pkix.Name{CommonName: "chassis"}, []string{"chassis"}, nil)
	h.Must(t, err)
	config := rest.CopyConfig(suite.Server(t).Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: "system:ovn-node:" + node, Groups: []string{"system:masters"}}
	asNode, err := client.New(config, client.Options{})
	h.Must(t, err)
	for name, requester := range map[string]client.Client{"node": asNode, "administrator": w.Client} {
		h.Must(t, requester.Create(t.Context(), &certv1.CertificateSigningRequest{ObjectMeta: objectNamed("", name), Spec: certv1.CertificateSigningRequestSpec{
			Request: request, SignerName: "network.openshift.io/signer", Usages: []certv1.KeyUsage{certv1.UsageIPsecTunnel},
		}}))
	}
	answer := func(name string) certv1.CertificateSigningRequestStatus {
		return h.Get[certv1.CertificateSigningRequest](w, "", name).Status
	}
	w.Eventually("both are answered", func() bool { return answer("node").Certificate != nil && answer("administrator").Conditions != nil })
	h.Equal(t, "the refusal", answer("administrator").Conditions[0].Reason, "CSRInvalidUser")
	certs, err := certutil.ParseCertsPEM(answer("node").Certificate)
	h.Must(t, err)
	roots, err := certutil.NewPoolFromBytes([]byte(h.Get[corev1.ConfigMap](w, namespace, "signer-ca").Data["ca-bundle.crt"]))
	h.Must(t, err)
	_, err = certs[0].Verify(x509.VerifyOptions{Roots: roots, DNSName: "chassis"})
	h.Must(t, err)
}

// askForSigner makes sure of the OperatorPKI, whose CRD did not exist when the operator started.
func askForSigner(t *testing.T, w *h.World, namespace string) {
	for _, text := range []string{
		`{"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"operatorpkis.network.operator.openshift.io"},
		"spec":{"group":"network.operator.openshift.io","scope":"Namespaced","names":{"kind":"OperatorPKI","plural":"operatorpkis"},
		"versions":[{"name":"v1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object","x-kubernetes-preserve-unknown-fields":true}}}]}}`,
		`{"apiVersion":"network.operator.openshift.io/v1","kind":"OperatorPKI","metadata":{"namespace":"` + namespace + `","name":"signer"},
		"spec":{"targetCert":{"commonName":"ovn-kubernetes-signer"}}}`,
	} {
		obj := &unstructured.Unstructured{Object: h.Decode[map[string]any](t, text)}
		w.Eventually(obj.GetName()+" exists", func() bool { return client.IgnoreAlreadyExists(w.Client.Create(t.Context(), obj)) == nil })
	}
}

func expectIngressLabels(t *testing.T, w *h.World) {
	router := &operv1.IngressController{ObjectMeta: objectNamed("openshift-ingress-operator", "default")}
	h.Must(t, client.IgnoreAlreadyExists(w.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: objectNamed("", router.Namespace)})))
	h.Must(t, w.Client.Create(t.Context(), router))
	for _, strategy := range []operv1.EndpointPublishingStrategyType{"HostNetwork", "Private"} {
		router.Status.EndpointPublishingStrategy = &operv1.EndpointPublishingStrategy{Type: strategy}
		h.Must(t, w.Client.Status().Update(t.Context(), router))
		w.Eventually("the labels follow "+string(strategy), func() bool {
			labels := h.Get[corev1.Namespace](w, "", "openshift-host-network").Labels
			return (labels["network.openshift.io/policy-group"] == "ingress") == (strategy == "HostNetwork")
		})
	}
}
