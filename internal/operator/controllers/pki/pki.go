// Package pki keeps the CA, the bundle and the certificate that each OperatorPKI asks for.
package pki

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/operator/controllers"
)

const (
	group     = "network.operator.openshift.io"
	bundleKey = "ca-bundle.crt"
	// Stock judges a certificate by the annotations with this prefix, and replaces one that lacks them.
	factPrefix = "auth.openshift.io/certificate-"
)

// Controller serves every OperatorPKI.
func Controller(api client.Client, now func() time.Time) controllers.Controller {
	watches := []controllers.Watch{{Resource: controllers.Resource(group, "operatorpkis"), Optional: true}}
	for _, namespace := range []string{names.OVNNamespace, "openshift-network-node-identity"} {
		watches = append(watches,
			controllers.Watch{Resource: controllers.Resource("", "secrets"), Namespace: namespace},
			controllers.Watch{Resource: controllers.Resource("", "configmaps"), Namespace: namespace})
	}
	return controllers.Controller{
		Name: "pki", Cause: names.CausePKIError, Watches: watches,
		Sync: func(ctx context.Context) (time.Duration, error) { return 0, syncAll(ctx, api, now()) },
	}
}

func syncAll(ctx context.Context, api client.Client, now time.Time) error {
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion(group + "/v1")
	list.SetKind("OperatorPKIList")
	err := api.List(ctx, list)
	if kube.Absent(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("listing OperatorPKIs: %w", err)
	}
	var failures []error
	for _, item := range list.Items {
		if item.GetDeletionTimestamp() != nil {
			continue
		}
		commonName, _, _ := unstructured.NestedString(item.Object, "spec", "targetCert", "commonName")
		k := keeper{api: api, namespace: item.GetNamespace(), name: item.GetName(), commonName: commonName, now: now}
		if err := k.sync(ctx); err != nil {
			failures = append(failures, fmt.Errorf("OperatorPKI %s/%s: %w", k.namespace, k.name, err))
		}
	}
	return errors.Join(failures...)
}

// keeper serves one OperatorPKI. What it makes has no owner: the CA must outlive a deletion by mistake.
type keeper struct {
	api                         client.Client
	namespace, name, commonName string
	now                         time.Time
}

// sync publishes a CA before anything is signed with it.
func (k keeper) sync(ctx context.Context) error {
	if k.commonName == "" {
		return errors.New("spec.targetCert.commonName is empty")
	}
	ca, err := k.syncCA(ctx)
	if err != nil {
		return err
	}
	bundle, err := k.syncBundle(ctx, ca.Cert)
	if err != nil {
		return err
	}
	return k.syncTarget(ctx, ca, bundle)
}

func (k keeper) syncCA(ctx context.Context) (*Pair, error) {
	secret, err := k.secret(ctx, k.name+"-ca")
	if err != nil {
		return nil, err
	}
	if len(secret.Data[corev1.TLSCertKey])+len(secret.Data[corev1.TLSPrivateKeyKey]) > 0 {
		ca, err := PairIn(secret)
		if err == nil && !ca.Cert.IsCA {
			err = errors.New("the certificate is not a CA")
		}
		// Overwriting could destroy the only copy of a key that every node trusts.
		if err != nil {
			return nil, fmt.Errorf("restore Secret %s, or delete it to get a new CA: %w", secret.Name, err)
		}
		if !caDue(ca.Cert, k.now) {
			return ca, nil
		}
	}
	// RSA is what libreswan is known to work with here, and all that older releases of stock can sign with.
	forIPsec := k.namespace == names.OVNNamespace && secret.Name == names.IPsecSignerCA
	ca, err := NewCA(k.namespace+"_"+secret.Name, forIPsec, k.now)
	if err != nil {
		return nil, err
	}
	return ca, k.store(ctx, secret, ca)
}

func (k keeper) syncBundle(ctx context.Context, ca *x509.Certificate) ([]*x509.Certificate, error) {
	cm := &corev1.ConfigMap{ObjectMeta: k.meta(k.name + "-ca")}
	if err := k.api.Get(ctx, client.ObjectKeyFromObject(cm), cm); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	// An unreadable bundle is of use to nobody, and is replaced.
	present, _ := certutil.ParseCertsPEM([]byte(cm.Data[bundleKey]))
	bundle := nextBundle(present, ca, k.now)
	if slices.EqualFunc(present, bundle, (*x509.Certificate).Equal) {
		return bundle, nil
	}
	text, err := certutil.EncodeCertificates(bundle...)
	if err != nil {
		return nil, err
	}
	cm.Data = labels.Merge(cm.Data, labels.Set{bundleKey: string(text)})
	return bundle, k.save(ctx, cm)
}

func (k keeper) syncTarget(ctx context.Context, ca *Pair, bundle []*x509.Certificate) error {
	secret, err := k.secret(ctx, k.name+"-cert")
	if err != nil {
		return err
	}
	if target, err := PairIn(secret); err == nil && !targetDue(target.Cert, ca.Cert, bundle, k.commonName, k.now) {
		return nil
	}
	target, err := newTarget(ca, k.commonName, k.now)
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, factPrefix+"hostnames", k.commonName)
	return k.store(ctx, secret, target)
}

func (k keeper) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: k.namespace, Name: name}
}

// secret returns the stored Secret, or an empty one.
func (k keeper) secret(ctx context.Context, name string) (*corev1.Secret, error) {
	secret, err := kube.Find[corev1.Secret](ctx, k.api, k.namespace, name)
	if secret == nil {
		secret = &corev1.Secret{ObjectMeta: k.meta(name), Type: corev1.SecretTypeTLS}
	}
	return secret, err
}

func (k keeper) store(ctx context.Context, secret *corev1.Secret, pair *Pair) error {
	cert, certErr := certutil.EncodeCertificates(pair.Cert)
	key, keyErr := keyutil.MarshalPrivateKeyToPEM(pair.Key)
	if err := errors.Join(certErr, keyErr); err != nil {
		return err
	}
	secret.Data = map[string][]byte{corev1.TLSCertKey: cert, corev1.TLSPrivateKeyKey: key}
	secret.Annotations = labels.Merge(secret.Annotations, labels.Set{
		factPrefix + "not-before": pair.Cert.NotBefore.Format(time.RFC3339),
		factPrefix + "not-after":  pair.Cert.NotAfter.Format(time.RFC3339),
		factPrefix + "issuer":     pair.Cert.Issuer.CommonName,
	})
	return k.save(ctx, secret)
}

func (k keeper) save(ctx context.Context, obj client.Object) error {
	if obj.GetResourceVersion() == "" {
		return k.api.Create(ctx, obj)
	}
	return k.api.Update(ctx, obj)
}
