package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	day            = 24 * time.Hour
	caLifetime     = 3650 * day
	targetLifetime = 182 * day
	// backdating lets a machine whose clock is behind accept a new certificate.
	backdating = 5 * time.Minute
)

// Pair is a certificate and its key.
type Pair struct {
	Cert *x509.Certificate
	Key  crypto.Signer
}

// PairIn reads the pair in a TLS Secret.
func PairIn(secret *corev1.Secret) (*Pair, error) {
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, err
	}
	key, signs := pair.PrivateKey.(crypto.Signer)
	if !signs {
		return nil, errors.New("the key cannot sign")
	}
	return &Pair{Cert: pair.Leaf, Key: key}, nil
}

// Issue signs a certificate that is no CA, and does not outlive this one. It fills in the template's validity.
func (ca *Pair) Issue(
	template x509.Certificate, key crypto.PublicKey, now time.Time, lifetime time.Duration,
) (*x509.Certificate, error) {
	if !now.Before(ca.Cert.NotAfter) {
		return nil, fmt.Errorf("the CA expired at %s", ca.Cert.NotAfter.Format(time.RFC3339))
	}
	template.BasicConstraintsValid, template.IsCA = true, false
	template.NotBefore, template.NotAfter = now.Add(-backdating), now.Add(min(lifetime, ca.Cert.NotAfter.Sub(now)))
	return sign(&template, ca.Cert, key, ca.Key)
}

func sign(template, issuer *x509.Certificate, key crypto.PublicKey, issuerKey crypto.Signer) (*x509.Certificate, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, issuer, key, issuerKey)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}

func newKey(useRSA bool) (crypto.Signer, error) {
	if useRSA {
		return rsa.GenerateKey(rand.Reader, 2048)
	}
	return ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
}

// NewCA makes a self-signed CA. The time in its name tells it from its forerunners in a bundle.
func NewCA(name string, useRSA bool, now time.Time) (*Pair, error) {
	key, err := newKey(useRSA)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: fmt.Sprintf("%s@%d", name, now.Unix())},
		NotBefore: now.Add(-backdating), NotAfter: now.Add(caLifetime),
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature, BasicConstraintsValid: true, IsCA: true,
	}
	cert, err := sign(template, template, key.Public(), key)
	return &Pair{Cert: cert, Key: key}, err
}

func newTarget(ca *Pair, commonName string, now time.Time) (*Pair, error) {
	key, err := newKey(false)
	if err != nil {
		return nil, err
	}
	template := x509.Certificate{
		Subject: pkix.Name{CommonName: commonName}, KeyUsage: x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	if ip := net.ParseIP(commonName); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{commonName}
	}
	cert, err := ca.Issue(template, key.Public(), now, targetLifetime)
	return &Pair{Cert: cert, Key: key}, err
}
