// Package signer issues IPsec certificates, each only to the node that it names.
package signer

import (
	"context"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"slices"
	"time"

	certv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/operator/controllers"
	"github.com/cnoctl/cnoctl/internal/operator/controllers/pki"
)

const (
	signerName        = "network.openshift.io/signer"
	signerField       = "spec.signerName"
	chassisAnnotation = "k8s.ovn.org/node-chassis-id"
	identityConfigMap = "network-node-identity"
	// A node renews only when its pod starts, so the certificate must last.
	lifetime = 5 * 365 * 24 * time.Hour
)

type signer struct {
	api client.Client
	now func() time.Time
}

// Controller answers the requests addressed to the IPsec signer.
func Controller(api client.Client, now func() time.Time) controllers.Controller {
	return controllers.Controller{Name: "signer", Cause: names.CauseSignerError, Sync: signer{api, now}.sync, Watches: []controllers.Watch{
		{Resource: controllers.Resource(certv1.GroupName, "certificatesigningrequests"), Fields: signerField + "=" + signerName},
	}}
}

func (s signer) sync(ctx context.Context) (again time.Duration, err error) {
	var list certv1.CertificateSigningRequestList
	if err := s.api.List(ctx, &list, client.MatchingFields{signerField: signerName}); err != nil {
		return 0, fmt.Errorf("listing certificate requests: %w", err)
	}
	var failures []error
	for _, csr := range list.Items {
		if len(csr.Status.Certificate) > 0 || has(&csr, certv1.CertificateDenied) || has(&csr, certv1.CertificateFailed) {
			continue
		}
		waits, err := s.answer(ctx, &csr)
		if err != nil {
			failures = append(failures, fmt.Errorf("certificate request %s: %w", csr.Name, err))
		}
		if !waits {
			continue
		}
		// Polling costs less than watching every node. A pod gives up after a minute, so old requests are polled less often.
		pause := max(time.Second, s.now().Sub(csr.CreationTimestamp.Time)/4)
		if again == 0 || pause < again {
			again = pause
		}
	}
	return again, errors.Join(failures...)
}

func has(csr *certv1.CertificateSigningRequest, kind certv1.RequestConditionType) bool {
	return slices.ContainsFunc(csr.Status.Conditions, func(c certv1.CertificateSigningRequestCondition) bool {
		return c.Type == kind
	})
}

// answer signs a request or fails it, unless its node has no chassis ID yet. Someone else's approval skips no check.
func (s signer) answer(ctx context.Context, csr *certv1.CertificateSigningRequest) (waits bool, err error) {
	identity, err := s.nodeIdentity(ctx)
	if err != nil {
		return false, err
	}
	name, refused := askingNode(csr.Spec, identity)
	if refused != nil {
		return false, s.fail(ctx, csr, refused)
	}
	request, refused := readRequest(csr.Spec)
	if refused != nil {
		return false, s.fail(ctx, csr, refused)
	}
	node, err := kube.Find[corev1.Node](ctx, s.api, "", name)
	if err != nil {
		return false, err
	}
	if node == nil {
		return false, s.fail(ctx, csr, refuse("CSRInvalidUser", "there is no node %q", name))
	}
	chassis := node.Annotations[chassisAnnotation]
	if chassis == "" {
		return true, nil
	}
	if refused := checkNames(request, name, chassis); refused != nil {
		return false, s.fail(ctx, csr, refused)
	}
	return false, s.sign(ctx, csr, request)
}

func (s signer) nodeIdentity(ctx context.Context) (bool, error) {
	cm, err := kube.Find[corev1.ConfigMap](ctx, s.api, names.Namespace, identityConfigMap)
	if err != nil {
		return false, err
	}
	if cm == nil {
		return true, nil
	}
	enabled, set := cm.Data["enabled"]
	return !set || enabled == "true", nil
}

func (s signer) sign(ctx context.Context, csr *certv1.CertificateSigningRequest, request *x509.CertificateRequest) error {
	certificate, err := s.issue(ctx, csr.Spec.ExpirationSeconds, request)
	if err != nil {
		return fmt.Errorf("signing with Secret %s/%s: %w", names.OVNNamespace, names.IPsecSignerCA, err)
	}
	if !has(csr, certv1.CertificateApproved) {
		s.note(csr, certv1.CertificateApproved, "AutoApproved", "the request names the node that made it")
		if err := s.api.SubResource("approval").Update(ctx, csr); err != nil {
			return err
		}
	}
	csr.Status.Certificate = certificate
	return s.api.Status().Update(ctx, csr)
}

// issue takes nothing from the request but its key and the name that was checked.
func (s signer) issue(ctx context.Context, seconds *int32, request *x509.CertificateRequest) ([]byte, error) {
	var secret corev1.Secret
	if err := s.api.Get(ctx, client.ObjectKey{Namespace: names.OVNNamespace, Name: names.IPsecSignerCA}, &secret); err != nil {
		return nil, err
	}
	ca, err := pki.PairIn(&secret)
	if err != nil {
		return nil, err
	}
	life, chassis := lifetime, request.Subject.CommonName
	if seconds != nil {
		life = min(life, time.Duration(*seconds)*time.Second)
	}
	cert, err := ca.Issue(x509.Certificate{
		Subject: pkix.Name{
			Country: []string{"US"}, Organization: []string{"ovnkubernetes"}, OrganizationalUnit: []string{"kind"},
			CommonName: chassis,
		},
		DNSNames: []string{chassis},
	}, request.PublicKey, s.now(), life)
	if err != nil {
		return nil, err
	}
	return certutil.EncodeCertificates(cert)
}

func (s signer) fail(ctx context.Context, csr *certv1.CertificateSigningRequest, why *refusal) error {
	s.note(csr, certv1.CertificateFailed, why.reason, why.message)
	return s.api.Status().Update(ctx, csr)
}

func (s signer) note(csr *certv1.CertificateSigningRequest, kind certv1.RequestConditionType, reason, message string) {
	csr.Status.Conditions = append(csr.Status.Conditions, certv1.CertificateSigningRequestCondition{
		Type: kind, Status: corev1.ConditionTrue, Reason: reason, Message: message, LastUpdateTime: metav1.NewTime(s.now()),
	})
}
