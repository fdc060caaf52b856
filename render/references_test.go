package render_test

import (
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/cnoctl/cnoctl/internal/config/configtest"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render"
)

func has(o *unstructured.Unstructured, annotation string) bool {
	_, found := o.GetAnnotations()[annotation]
	return found
}

func id(kind, namespace, name string) string { return kind + " " + namespace + "/" + name }

// forEveryCluster checks the objects of random specs of every type, on random clusters.
func forEveryCluster(t *testing.T, check func(*rapid.T, rendered)) {
	t.Helper()
	configtest.Check(t, func(rt *rapid.T) {
		check(rt, objects(t, defaulted(configtest.Spec().Draw(rt, "spec")), facts(func(f *render.Facts) {
			f.NodeIdentity = rapid.Bool().Draw(rt, "identity")
			f.Platform = rapid.SampledFrom([]configv1.PlatformType{"None", "AWS", "Azure"}).Draw(rt, "platform")
		})))
	})
}

// makers says who provides each object that a pod may name.
func (r rendered) makers() map[string]string {
	makers := map[string]string{
		id("ConfigMap", names.OVNNamespace, "env-overrides"):                "administrator",
		id("ConfigMap", names.SDNNamespace, "env-overrides"):                "administrator",
		id("ConfigMap", "openshift-network-node-identity", "env-overrides"): "administrator",
		id("ConfigMap", names.MultusNamespace, "whereabouts-config"):        "administrator",
		id("ConfigMap", names.OVNNamespace, names.IPsecSignerCA):            "operator",
	}
	for _, o := range r {
		namespace, name := o.GetNamespace(), o.GetName()
		makers[id(o.GetKind(), namespace, name)] = "operator"
		if secret := o.GetAnnotations()["service.beta.openshift.io/serving-cert-secret-name"]; secret != "" {
			makers[id("Secret", namespace, secret)] = "service CA"
		}
		if o.GetKind() == "OperatorPKI" {
			makers[id("Secret", namespace, name+"-cert")], makers[id("ConfigMap", namespace, name+"-ca")] = "operator", "operator"
		}
	}
	return makers
}

func TestWhateverAPodNamesHasAMakerThatCannotBlockAnInstall(t *testing.T) {
	forEveryCluster(t, func(rt *rapid.T, all rendered) {
		makers := all.makers()
		for _, w := range all.workloads() {
			need := func(kind, name string, optional *bool) {
				maker := makers[id(kind, w.GetNamespace(), name)]
				// The service CA starts only once the critical pods have.
				canWait := maker == "operator" || maker == "service CA" && has(w, names.NonCriticalAnnotation)
				if maker == "" || optional == nil && !canWait {
					rt.Fatalf("%s needs %s %s, whose maker is %q", w.GetName(), kind, name, maker)
				}
			}
			pod := all.template(t, w.GetName()).Spec
			need("ServiceAccount", pod.ServiceAccountName, nil)
			for _, v := range pod.Volumes {
				if v.ConfigMap != nil {
					need("ConfigMap", v.ConfigMap.Name, v.ConfigMap.Optional)
				}
				if v.Secret != nil {
					need("Secret", v.Secret.SecretName, v.Secret.Optional)
				}
			}
		}
	})
}

func TestObjectsAreUniqueMarkedAndFollowTheirCRDs(t *testing.T) {
	marks := map[string]string{
		"CustomResourceDefinition": names.CreateOnlyAnnotation, attachmentKind: names.NonCriticalAnnotation,
		"ServiceMonitor": names.IgnoreErrorsAnnotation, "PrometheusRule": names.IgnoreErrorsAnnotation,
		"ValidatingWebhookConfiguration": names.CreateWaitAnnotation,
	}
	forEveryCluster(t, func(rt *rapid.T, all rendered) {
		seen, defined := map[string]bool{}, map[string]bool{}
		for _, o := range all {
			kind := o.GetKind()
			this := id(kind, o.GetNamespace(), o.GetName())
			needsCRD := slices.Contains([]string{"k8s.cni.cncf.io", "network.openshift.io"}, o.GroupVersionKind().Group)
			switch {
			case seen[this]:
				rt.Fatalf("%s is rendered twice", this)
			case marks[kind] != "" && !has(o, marks[kind]):
				rt.Fatalf("%s lacks %s", this, marks[kind])
			case needsCRD && !defined[kind]:
				rt.Fatalf("%s comes before its CRD", this)
			}
			seen[this] = true
			defines, _, _ := unstructured.NestedString(o.Object, "spec", "names", "kind")
			defined[defines] = true
		}
	})
}

func TestEachServiceReachesItsPodsThroughTheirNetworkPolicy(t *testing.T) {
	forEveryCluster(t, func(rt *rapid.T, all rendered) {
		for _, o := range all.ofKind("Service") {
			var service corev1.Service
			must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &service))
			workloads := all.workloads()
			i := slices.IndexFunc(workloads, func(w *unstructured.Unstructured) bool {
				return w.GetNamespace() == service.Namespace && labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(all.template(t, w.GetName()).Labels))
			})
			if i < 0 {
				rt.Fatalf("Service %s selects no pod", service.Name)
			}
			for _, port := range service.Spec.Ports {
				if !all.template(t, workloads[i].GetName()).Spec.HostNetwork && !all.admits(t, service.Spec.Selector["app"], port.TargetPort.String()) {
					rt.Fatalf("no policy admits port %s of Service %s", port.Name, service.Name)
				}
			}
		}
	})
}

func (r rendered) admits(t *testing.T, app, port string) bool {
	t.Helper()
	return slices.ContainsFunc(r.ofKind("NetworkPolicy"), func(policy *unstructured.Unstructured) bool {
		text, err := policy.MarshalJSON()
		must(t, err)
		return strings.Contains(string(text), `{"app":"`+app+`"}`) && strings.Contains(string(text), `"port":`+port+`,`)
	})
}
