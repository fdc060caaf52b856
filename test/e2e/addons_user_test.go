package e2e_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	operv1 "github.com/openshift/api/operator/v1"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/operator"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

const (
	addonsNamespace = "cluster-network-addons"
	addonsVersion   = "networkaddonsoperator.network.kubevirt.io/v1"
	rangeConfigMap  = "kubemacpool-mac-range-config"
	macManager      = "kubemacpool-mac-controller-manager"
	givenRange      = `kubeMacPool: {rangeStart: "06:00:00:00:00:00", rangeEnd: "06:00:00:00:ff:ff"}`
)

// addonsUser is an administrator with kubectl and cnoctl, on any kind of cluster.
type addonsUser struct {
	t *testing.T
	*sandbox.Server
	// metricsAddress is where the operator of run serves them; empty for nowhere.
	metricsAddress string
}

func freeLocalAddress(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	h.Must(t, err)
	h.Must(t, listener.Close())
	return listener.Addr().String()
}

func (u addonsUser) metrics() string {
	u.t.Helper()
	request, err := http.NewRequestWithContext(u.t.Context(), http.MethodGet, "http://"+u.metricsAddress+"/metrics", http.NoBody)
	h.Must(u.t, err)
	response, err := http.DefaultClient.Do(request)
	h.Must(u.t, err)
	text, err := io.ReadAll(response.Body)
	h.Must(u.t, errors.Join(err, response.Body.Close()))
	return string(text)
}

func (u addonsUser) spec() string {
	u.t.Helper()
	return string(h.Decode[struct{ Spec json.RawMessage }](u.t, u.text(addonsObject())).Spec)
}

func (u addonsUser) cnoctl(args ...string) h.Result {
	u.t.Helper()
	return h.Start(u.t, strings.NewReader(""), append(args, "--kubeconfig", u.Kubeconfig)...).Wait()
}

// with runs a command on a NetworkAddonsConfig whose spec has these fields.
func (u addonsUser) with(fields string, args ...string) h.Result {
	u.t.Helper()
	path := filepath.Join(u.t.TempDir(), "addons.yaml")
	h.Must(u.t, os.WriteFile(path, []byte("apiVersion: "+addonsVersion+"\nkind: NetworkAddonsConfig\nmetadata: {name: cluster}\nspec: {"+fields+"}\n"), 0o600))
	return u.cnoctl(append(args, "-f", path)...)
}

func (u addonsUser) apply(fields string, flags ...string) h.Result {
	u.t.Helper()
	return u.with(fields, append([]string{"apply", "--yes"}, flags...)...)
}

func named(apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"namespace": namespace, "name": name}}}
}

func addonsObject() *unstructured.Unstructured {
	return named(addonsVersion, "NetworkAddonsConfig", "", "cluster")
}

func addonWorkload(kind, name string) *unstructured.Unstructured {
	return named("apps/v1", kind, addonsNamespace, name)
}

// find fills the object in, and reports whether it exists.
func (u addonsUser) find(obj *unstructured.Unstructured) bool {
	u.t.Helper()
	err := u.Client.Get(u.t.Context(), client.ObjectKeyFromObject(obj), obj)
	h.Must(u.t, client.IgnoreNotFound(err))
	return err == nil
}

func (u addonsUser) text(obj *unstructured.Unstructured) string {
	u.t.Helper()
	if !u.find(obj) {
		return ""
	}
	text, err := obj.MarshalJSON()
	h.Must(u.t, err)
	return string(text)
}

func (u addonsUser) patch(obj client.Object, patch string) {
	u.t.Helper()
	h.Must(u.t, u.Client.Patch(u.t.Context(), obj, client.RawPatch(types.MergePatchType, []byte(patch)), client.FieldOwner("kubectl")))
}

// managed names the add-ons' objects of a kind.
func (u addonsUser) managed(apiVersion, kind string) (names []string) {
	u.t.Helper()
	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": apiVersion, "kind": kind + "List"}}
	h.Must(u.t, u.Client.List(u.t.Context(), list, client.MatchingLabels{"cnoctl.io/managed": "addons"}))
	for _, obj := range list.Items {
		names = append(names, obj.GetName())
	}
	slices.Sort(names)
	return names
}

func (u addonsUser) macRange() string {
	u.t.Helper()
	var cm corev1.ConfigMap
	h.Must(u.t, u.Client.Get(u.t.Context(), client.ObjectKey{Namespace: addonsNamespace, Name: rangeConfigMap}, &cm))
	return cm.Data["RANGE_START"] + "-" + cm.Data["RANGE_END"]
}

func (u addonsUser) eventually(what string, holds func() bool) {
	u.t.Helper()
	if !h.Poll(holds) {
		u.t.Fatalf("never happened: %s\n%s", what, u.cnoctl("status").Stdout)
	}
}

// awaitCondition waits for a condition to answer the present spec with this status and reason, and returns its message.
func (u addonsUser) awaitCondition(conditionType, statusAndReason string) (message string) {
	u.t.Helper()
	u.eventually(conditionType+" is "+statusAndReason, func() bool {
		obj := h.Decode[struct {
			Metadata struct{ Generation int64 }
			Status   operv1.OperatorStatus
		}](u.t, u.text(addonsObject()))
		return obj.Status.ObservedGeneration == obj.Metadata.Generation && slices.ContainsFunc(obj.Status.Conditions, func(c operv1.OperatorCondition) bool {
			message = c.Message
			return c.Type == conditionType && string(c.Status)+" "+c.Reason == statusAndReason
		})
	})
	return message
}

// history lists the workflows as "Kind Phase", newest first.
func (u addonsUser) history() (list []string) {
	u.t.Helper()
	for _, w := range h.Decode[[]struct{ Kind, Phase string }](u.t, u.cnoctl("history", "-o", "json").Expect(exitDone).Stdout) {
		list = append(list, w.Kind+" "+w.Phase)
	}
	return list
}

func (u addonsUser) awaitLatest(outcome string) {
	u.t.Helper()
	u.eventually(outcome, func() bool { return slices.Index(u.history(), outcome) == 0 })
}

// install applies the manifests, and returns a way to the server with the permissions that they grant.
func (u addonsUser) install() *sandbox.Proxy {
	u.t.Helper()
	kubectl := exec.CommandContext(u.t.Context(), "kubectl", "--kubeconfig", u.Kubeconfig, "--cache-dir", u.t.TempDir(),
		"apply", "--server-side", "--force-conflicts", "--validate=strict", "-k", "../../manifests/addons")
	if out, err := kubectl.CombinedOutput(); err != nil {
		u.t.Fatalf("%v\n%s", err, out)
	}
	proxy, err := u.ProxyFor("system:serviceaccount:" + addonsNamespace + ":network-addons-operator")
	h.Must(u.t, err)
	u.t.Cleanup(proxy.Close)
	return proxy
}

// run starts an operator, waits until it leads, and returns the function that stops it.
func (u addonsUser) run(proxy *sandbox.Proxy, addonsOnly bool, env map[string]string) (stop func()) {
	u.t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	var log h.Buffer
	// The server gathers controller-runtime's one registry, so each operator gets a fresh one in its place.
	registry, shared := prometheus.NewRegistry(), ctrlmetrics.Registry
	ctrlmetrics.Registry = registry
	u.t.Cleanup(func() { ctrlmetrics.Registry = shared })
	left := make(chan error, 1)
	go func() {
		left <- operator.Run(ctx, proxy.Config, operator.Options{
			Identity: "addons-0", AddonsOnly: addonsOnly, Addons: addons.ReleaseFrom(func(name string) string { return env[name] }),
			MetricsAddress: cmp.Or(u.metricsAddress, "0"), ProbeAddress: "0", Registry: registry,
			Log: logr.FromSlogHandler(slog.NewTextHandler(&log, nil)),
		})
	}()
	stop = sync.OnceFunc(func() {
		cancel()
		if err := <-left; err != nil || u.t.Failed() || strings.Contains(log.String(), "forbidden") {
			u.t.Errorf("the operator ended with %v:\n%s", err, &log)
		}
	})
	u.t.Cleanup(stop)
	u.eventually("the operator leads", func() bool {
		return strings.Contains(u.text(named("coordination.k8s.io/v1", "Lease", addonsNamespace, "network-addons-lock")), "addons-0")
	})
	u.awaitKind()
	return stop
}

func (u addonsUser) awaitKind() {
	u.t.Helper()
	u.eventually("the kind is served", func() bool {
		return !meta.IsNoMatchError(u.Client.Get(u.t.Context(), client.ObjectKey{Name: "cluster"}, addonsObject()))
	})
}
