package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/release"
)

const operatorCRDName = "operator/v1/0000_70_network_01_networks-Default"

// OperatorCRD returns the CRD of networks.operator.openshift.io that the sandbox serves for a version of OpenShift.
func OperatorCRD(ctx context.Context, version string) (*apiextensionsv1.CustomResourceDefinition, error) {
	r, err := release.Parse(version)
	if err != nil {
		return nil, err
	}
	dir, err := FindCRDs(ctx)
	if err != nil {
		return nil, err
	}
	crds, err := readCRDs(dir, []string{operatorCRDName})
	if err != nil {
		return nil, err
	}
	return r.OperatorCRD(crds[0]), nil
}

// storeOlderCRD gives a store in memory the CRD of an older release. The Go types stand for the newest.
func storeOlderCRD(ctx context.Context, c client.Client, r release.Release) error {
	if r.HasNewestCRD() {
		return nil
	}
	crd, err := OperatorCRD(ctx, r.String())
	if err != nil {
		return err
	}
	return c.Create(ctx, crd)
}

// serveRelease replaces the operator config's CRD if the release has another. It deletes
// and creates it, because nothing tells a client when an update has come into force.
func (s *Server) serveRelease(ctx context.Context, r release.Release) error {
	if s.newestCRD == nil {
		return errors.New("a plain server has no OpenShift CRDs")
	}
	crd := r.OperatorCRD(s.newestCRD)
	if equality.Semantic.DeepEqual(crd, s.servedCRD) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	s.servedCRD = nil
	if err := s.removeCRD(ctx, crd); err != nil {
		return err
	}
	installed := crd.DeepCopy()
	if err := s.installCRD(ctx, installed); err != nil {
		return err
	}
	s.own.objects[installed.UID], s.servedCRD = true, crd
	return s.awaitDiscovery(ctx, crd, true)
}

func (s *Server) removeCRD(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition) error {
	err := retryUntilDone(ctx, func() error {
		err := s.Client.Delete(ctx, crd.DeepCopy())
		if apierrors.IsNotFound(err) {
			return nil
		}
		return errors.Join(fmt.Errorf("CRD %s will not go", crd.Name), err)
	})
	if err != nil {
		return err
	}
	return s.awaitDiscovery(ctx, crd, false)
}

// awaitDiscovery waits until a new client would find the kind, or would not.
func (s *Server) awaitDiscovery(ctx context.Context, crd *apiextensionsv1.CustomResourceDefinition, wanted bool) error {
	discoverer, err := discovery.NewDiscoveryClientForConfig(s.Config)
	if err != nil {
		return err
	}
	groupVersion := crd.Spec.Group + "/" + crd.Spec.Versions[0].Name
	isKind := func(resource metav1.APIResource) bool { return resource.Name == crd.Spec.Names.Plural }
	return retryUntilDone(ctx, func() error {
		_, lists, err := discoverer.ServerGroupsAndResources()
		if err != nil {
			return err
		}
		listed := slices.ContainsFunc(lists, func(list *metav1.APIResourceList) bool {
			return list.GroupVersion == groupVersion && slices.ContainsFunc(list.APIResources, isKind)
		})
		if listed != wanted {
			return fmt.Errorf("discovery has not caught up with CRD %s", crd.Name)
		}
		return nil
	})
}
