//go:build unix

package transcripts_test

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/addons/api"
)

// catalog says what is served: version v1 of every kind in a scheme, and the add-ons' kind.
type catalog struct {
	kinds map[schema.GroupResource]schema.GroupVersionKind
	// discovery has the documents by their paths.
	discovery map[string]any
}

func newCatalog(scheme *runtime.Scheme) catalog {
	c := catalog{
		kinds:     map[schema.GroupResource]schema.GroupVersionKind{},
		discovery: map[string]any{"/api": metav1.APIVersions{Versions: []string{"v1"}}, "/apis": &metav1.APIGroupList{}},
	}
	mapper := testrestmapper.TestOnlyStaticRESTMapper(scheme)
	for kind := range scheme.AllKnownTypes() {
		obj, _ := scheme.New(kind) // it is known
		if _, isObject := obj.(client.Object); !isObject || kind.Version != "v1" {
			continue
		}
		if mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version); err == nil {
			c.add(kind, mapping.Resource.Resource, isNamespaced(mapping))
		}
	}
	c.add(schema.GroupVersionKind{Group: api.Group, Version: "v1", Kind: api.Kind}, api.Plural, false)
	return c
}

func (c catalog) add(kind schema.GroupVersionKind, plural string, namespaced bool) {
	c.kinds[schema.GroupResource{Group: kind.Group, Resource: plural}] = kind
	version := metav1.GroupVersionForDiscovery{GroupVersion: kind.GroupVersion().String(), Version: kind.Version}
	path := "/apis/" + version.GroupVersion
	if kind.Group == "" {
		path = "/api/v1"
	}
	resources, listed := c.discovery[path].(*metav1.APIResourceList)
	if !listed {
		resources = &metav1.APIResourceList{GroupVersion: version.GroupVersion}
		c.discovery[path] = resources
	}
	resources.APIResources = append(resources.APIResources, metav1.APIResource{Name: plural, Kind: kind.Kind, Namespaced: namespaced})
	if !listed && kind.Group != "" {
		all := c.discovery["/apis"].(*metav1.APIGroupList)
		all.Groups = append(all.Groups, metav1.APIGroup{
			Name: kind.Group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version,
		})
	}
}

// isNamespaced corrects the static mapper, which takes every kind that it has not heard of for namespaced.
func isNamespaced(mapping *meta.RESTMapping) bool {
	kind := mapping.GroupVersionKind
	if strings.HasSuffix(kind.Group, ".openshift.io") || kind.Kind == "SelfSubjectReview" {
		return kind.Kind == "IngressController"
	}
	return mapping.Scope == meta.RESTScopeNamespace
}
