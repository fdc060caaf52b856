// Package kube holds the helpers for talking to Kubernetes that know nothing of networks or workflows.
package kube

import (
	"context"
	"errors"
	"net"
	"regexp"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Scheme has every typed object that the programs use.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, configv1.Install, operv1.Install, mcfgv1.Install)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}

// Find reads one object. It returns nil if the object, or its whole kind, does not exist.
func Find[T any, P interface {
	*T
	client.Object
}](ctx context.Context, from client.Reader, namespace, name string) (P, error) {
	obj := P(new(T))
	err := from.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj)
	if Absent(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return obj, nil
}

// Absent reports whether an error says that an object, or its whole kind, does not exist.
func Absent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// Unreachable reports whether an error says that the API server is away, rather than that it refuses.
func Unreachable(err error) bool {
	if err == nil {
		return false
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, context.Canceled) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err) ||
		apierrors.IsServiceUnavailable(err) || apierrors.IsServerTimeout(err) || apierrors.IsTimeout(err) || apierrors.IsTooManyRequests(err)
}

// Holder returns who last held a lease; empty if it is absent or was released.
func Holder(lease *coordinationv1.Lease) string {
	if lease == nil {
		return ""
	}
	return ptr.Deref(lease.Spec.HolderIdentity, "")
}

var gitOpsManagers = regexp.MustCompile(`(?i)argo|flux|gitops|kustomize-controller|helm|config-policy-controller|work-agent|fleet|configsync`)

// IsGitOps reports whether a field manager belongs to a known GitOps tool.
func IsGitOps(manager string) bool { return gitOpsManagers.MatchString(manager) }
