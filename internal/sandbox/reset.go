package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// inventory is what a server holds before any cluster.
type inventory struct {
	client    metadata.Interface
	resources []schema.GroupVersionResource
	objects   map[types.UID]bool
}

type leftover struct {
	resource schema.GroupVersionResource
	*metav1.PartialObjectMetadata
}

func (s *Server) takeInventory(ctx context.Context) (err error) {
	if s.own.client, err = metadata.NewForConfig(s.Config); err != nil {
		return err
	}
	discoverer, err := discovery.NewDiscoveryClientForConfig(s.Config)
	if err != nil {
		return err
	}
	lists, err := discoverer.ServerPreferredResources()
	if err != nil {
		return err
	}
	resources, err := discovery.GroupVersionResources(discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists))
	if err != nil {
		return err
	}
	// Nothing here would finish deleting a namespace; the others are the API server's bookkeeping.
	kept := []string{"namespaces", "apiservices", "ipaddresses", "servicecidrs", "prioritylevelconfigurations"}
	for resource := range resources {
		if !slices.Contains(kept, resource.Resource) {
			s.own.resources = append(s.own.resources, resource)
		}
	}
	present, err := s.own.leftovers(ctx, s.own.resources)
	s.own.objects = map[types.UID]bool{}
	for _, obj := range present {
		s.own.objects[obj.UID] = true
	}
	return err
}

// Reset stops the cluster and deletes everything made since the server started,
// except namespaces and the operands' CRDs. Stop any operator first, or it will put things back.
func (s *Server) Reset(ctx context.Context) error {
	s.stopCluster()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := s.keepOperandCRDs(ctx); err != nil {
		return err
	}
	resources := s.own.resources
	return retryUntilDone(ctx, func() error {
		objects, err := s.own.leftovers(ctx, resources)
		if err != nil {
			return err
		}
		resources = nil
		var group errgroup.Group
		group.SetLimit(8)
		for _, obj := range objects {
			if !slices.Contains(resources, obj.resource) {
				resources = append(resources, obj.resource)
			}
			group.Go(func() error { return s.own.remove(ctx, obj) })
		}
		if err := group.Wait(); err != nil || len(objects) == 0 {
			return err
		}
		return fmt.Errorf("reset: %s %s will not go", objects[0].resource.Resource, objects[0].Name)
	})
}

// keepOperandCRDs makes the server's own those CRDs that an operator creates only
// if absent. Serving twenty kinds afresh would cost every test several seconds.
func (s *Server) keepOperandCRDs(ctx context.Context) error {
	crds := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinitionList"}}
	if err := s.Client.List(ctx, crds); err != nil {
		return err
	}
	for _, listed := range crds.Items {
		if _, createOnly := listed.Annotations["networkoperator.openshift.io/create-only"]; !createOnly || s.own.objects[listed.UID] {
			continue
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := s.Client.Get(ctx, client.ObjectKey{Name: listed.Name}, &crd); err != nil {
			return err
		}
		s.own.objects[crd.UID] = true
		s.own.resources = append(s.own.resources, schema.GroupVersionResource{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Resource: crd.Spec.Names.Plural})
	}
	return nil
}

// leftovers lists the objects that are not the server's own.
func (inv *inventory) leftovers(ctx context.Context, resources []schema.GroupVersionResource) ([]leftover, error) {
	var mu sync.Mutex
	var objects []leftover
	var group errgroup.Group
	group.SetLimit(16)
	for _, resource := range resources {
		group.Go(func() error {
			// With a limit, a list is answered even while the watch cache is starting.
			list, err := inv.client.Resource(resource).List(ctx, metav1.ListOptions{Limit: 1 << 20})
			if err != nil {
				return fmt.Errorf("list %s: %w", resource.Resource, err)
			}
			mu.Lock()
			defer mu.Unlock()
			for i := range list.Items {
				if obj := &list.Items[i]; !inv.objects[obj.UID] && !madeByAPIServer(obj) {
					objects = append(objects, leftover{resource, obj})
				}
			}
			return nil
		})
	}
	err := group.Wait()
	return objects, err
}

func madeByAPIServer(obj *metav1.PartialObjectMetadata) bool {
	return len(obj.ManagedFields) > 0 && !slices.ContainsFunc(obj.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != "kube-apiserver" && !strings.HasPrefix(entry.Manager, "api-priority-and-fairness-")
	})
}

func (inv *inventory) remove(ctx context.Context, obj leftover) error {
	objects := inv.client.Resource(obj.resource).Namespace(obj.Namespace)
	var unblock error
	// A CRD's finalizer is the API server's, and deletes the objects of that kind.
	if len(obj.Finalizers) > 0 && obj.resource.Resource != "customresourcedefinitions" {
		_, unblock = objects.Patch(ctx, obj.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
	}
	err := objects.Delete(ctx, obj.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationBackground),
	})
	return errors.Join(client.IgnoreNotFound(unblock), client.IgnoreNotFound(err))
}
