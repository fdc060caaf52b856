package signer

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"net"
	"testing"
	"time"

	certv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/cnoctl/cnoctl/internal/names"
	st "github.com/cnoctl/cnoctl/internal/operator/controllers/controllertest"
	"github.com/cnoctl/cnoctl/internal/operator/controllers/pki"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
)

// ask is a good request of node a, for a test to spoil.
type ask struct {
	x509.CertificateRequest
	certv1.CertificateSigningRequestSpec
	key                   crypto.Signer
	identityOff, tampered bool
	conditions            []certv1.CertificateSigningRequestCondition
}

func node(name, chassis string) *corev1.Node {
	n := &corev1.Node{ObjectMeta: st.Meta("", name)}
	n.Annotations = map[string]string{chassisAnnotation: chassis}
	return n
}

func submit(t *testing.T, edit func(*ask)) (*st.Bench, *pki.Pair) {
	ca, err := pki.NewCA("test", false, rt.Now())
	rt.Must(t, err)
	cert, err := certutil.EncodeCertificates(ca.Cert)
	rt.Must(t, err)
	caKey, err := keyutil.MarshalPrivateKeyToPEM(ca.Key)
	rt.Must(t, err)
	a := ask{}
	a.key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	rt.Must(t, err)
	a.Subject.CommonName, a.DNSNames = "chassis-a", []string{"chassis-a"}
	a.Username, a.SignerName, a.Usages = "system:ovn-node:a", signerName, []certv1.KeyUsage{"ipsec tunnel"}
	edit(&a)
	der, err := x509.CreateCertificateRequest(rand.Reader, &a.CertificateRequest, a.key)
	rt.Must(t, err)
	if a.tampered {
		der[len(der)-1]++
	}
	if a.Request == nil {
		a.Request = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der})
	}
	csr := &certv1.CertificateSigningRequest{ObjectMeta: st.Meta("", "r"), Spec: a.CertificateSigningRequestSpec}
	csr.CreationTimestamp.Time, csr.Status.Conditions = rt.Now(), a.conditions
	b := st.New(t, csr, node("a", "chassis-a"), node("b", "chassis-b"), node("new", ""),
		&corev1.Secret{ObjectMeta: st.Meta(names.OVNNamespace, "signer-ca"), Data: map[string][]byte{"tls.crt": cert, "tls.key": caKey}})
	if a.identityOff {
		rt.Must(t, b.Create(t.Context(), st.ConfigMap(names.Namespace, identityConfigMap, "enabled", "false")))
	}
	return b, ca
}

func outcome(b *st.Bench) certv1.CertificateSigningRequestStatus {
	b.Settle(Controller(b, b.Now))
	return st.Get[certv1.CertificateSigningRequest](b, "", "r").Status
}

func token(identityOff bool, user string, nodes ...string) func(*ask) {
	return func(a *ask) {
		a.Username, a.identityOff, a.Extra = user, identityOff, map[string]certv1.ExtraValue{nodeNameExtra: nodes}
	}
}

func withExtension(id int, value ...byte) func(*ask) {
	return func(a *ask) {
		a.ExtraExtensions = []pkix.Extension{{Id: asn1.ObjectIdentifier{2, 5, 29, id}, Value: value}}
	}
}

func TestANodeGetsACertificateForItsOwnChassis(t *testing.T) {
	for name, edit := range map[string]func(*ask){
		"node identity":        func(*ask) {},
		"bound token":          token(true, serviceAccountUser, "a"),
		"says it is no CA":     withExtension(19, 0x30, 0),
		"asks to join a group": func(a *ask) { a.Subject.Organization = []string{"system:masters"} },
	} {
		b, ca := submit(t, edit)
		certs, err := certutil.ParseCertsPEM(outcome(b).Certificate)
		rt.Must(t, err)
		cert := certs[0]
		if cert.CheckSignatureFrom(ca.Cert) != nil || cert.IsCA || cert.VerifyHostname("chassis-a") != nil ||
			cert.Subject.String() != "CN=chassis-a,OU=kind,O=ovnkubernetes,C=US" || !cert.NotAfter.Equal(b.Time.Add(lifetime)) {
			t.Errorf("%s: got %s, names %v, until %s", name, cert.Subject, cert.DNSNames, cert.NotAfter)
		}
	}
}

func TestRefusals(t *testing.T) {
	weak, err := rsa.GenerateKey(rand.Reader, 1024)
	rt.Must(t, err)
	approved := []certv1.CertificateSigningRequestCondition{{Type: certv1.CertificateApproved, Status: "True"}}
	for reason, cases := range map[string]map[string]func(*ask){
		"CSRInvalidUser": {
			"a person":                func(a *ask) { a.Username = "alice" },
			"a kubelet":               func(a *ask) { a.Username = "system:node:a" },
			"no such node":            func(a *ask) { a.Username = "system:ovn-node:gone" },
			"no node name":            func(a *ask) { a.Username = "system:ovn-node:" },
			"token with identity on":  token(false, serviceAccountUser, "a"),
			"unbound token":           token(true, serviceAccountUser),
			"another account's token": token(true, "system:serviceaccount:default:ovn-kubernetes-node", "a"),
			"approved by hand":        func(a *ask) { a.Username, a.conditions = "alice", approved },
		},
		"CSRDecodeFailure":    {"not PEM": func(a *ask) { a.Request = []byte("hello") }},
		"CSRInvalidSignature": {"tampered": func(a *ask) { a.tampered = true }},
		"CSRWeakKey":          {"RSA 1024": func(a *ask) { a.key = weak }},
		"CSRInvalidUsage": {
			"client auth too": func(a *ask) { a.Usages = append(a.Usages, "client auth") },
			"a CA":            withExtension(19, 0x30, 3, 1, 1, 0xff),
		},
		"CSRInvalidName": {
			"another node asks":      func(a *ask) { a.Username = "system:ovn-node:b" },
			"another node's token":   token(true, serviceAccountUser, "b"),
			"another common name":    func(a *ask) { a.Subject.CommonName = "chassis-b" },
			"a second DNS name":      func(a *ask) { a.DNSNames = append(a.DNSNames, "chassis-b") },
			"no DNS name":            func(a *ask) { a.DNSNames = nil },
			"an address":             func(a *ask) { a.IPAddresses = []net.IP{net.IPv4(127, 0, 0, 1)} },
			"a name of a rarer kind": withExtension(17, []byte("\x30\x0e\x82\x09chassis-a\x88\x01\x2a")...),
		},
	} {
		for name, edit := range cases {
			t.Run(name, func(t *testing.T) {
				b, _ := submit(t, edit)
				status := outcome(b)
				if last := status.Conditions[len(status.Conditions)-1]; status.Certificate != nil || last.Type != "Failed" || last.Reason != reason {
					t.Errorf("got %+v, want %s", last, reason)
				}
			})
		}
	}
}

func TestDeniedRequestsAndThoseForOtherSignersAreLeftAlone(t *testing.T) {
	for _, edit := range []func(*ask){
		func(a *ask) { a.SignerName = "example.com/other" },
		func(a *ask) {
			a.conditions = []certv1.CertificateSigningRequestCondition{{Type: certv1.CertificateDenied}}
		},
	} {
		if b, _ := submit(t, edit); b.Settle(Controller(b, b.Now)) != 0 {
			t.Error("it was answered")
		}
	}
}

func TestARequestWaitsForItsNodesChassisID(t *testing.T) {
	b, _ := submit(t, func(a *ask) { a.Username = "system:ovn-node:new" })
	if again, err := Controller(b, b.Now).Sync(t.Context()); again != time.Second || err != nil || b.Writes != 0 {
		t.Fatalf("again in %s, error %v, %d writes", again, err, b.Writes)
	}
	rt.Must(t, b.Update(t.Context(), node("new", "chassis-a")))
	if outcome(b).Certificate == nil {
		t.Error("not signed")
	}
}

func TestACertificateDoesNotOutliveItsCA(t *testing.T) {
	b, ca := submit(t, func(*ask) {})
	b.Time = b.Time.AddDate(8, 0, 0)
	certs, err := certutil.ParseCertsPEM(outcome(b).Certificate)
	rt.Must(t, err)
	if !certs[0].NotAfter.Equal(ca.Cert.NotAfter) {
		t.Errorf("valid until %s", certs[0].NotAfter)
	}
}
