package sandbox_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

func throughProxy(t *testing.T) (*sandbox.Proxy, client.WithWatch) {
	t.Helper()
	proxy, err := server.Proxy()
	must(t, err)
	t.Cleanup(func() {
		proxy.Close()
		must(t, server.Reset(context.Background()))
	})
	return proxy, clientFrom(t, proxy.Kubeconfig)
}

func note(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}
}

func TestProxyHooksStopAWriteOrLoseItsAnswer(t *testing.T) {
	proxy, c := throughProxy(t)
	fail := func(sandbox.Write) error { return errors.New("staged") }
	for i, tc := range []struct {
		name     string
		hooks    sandbox.Hooks
		answered bool
		status   int
	}{
		{name: "plain", answered: true, status: 201},
		{name: "stopped", hooks: sandbox.Hooks{Before: fail}},
		{name: "lost", hooks: sandbox.Hooks{After: fail}, status: 201},
	} {
		proxy.SetHooks(tc.hooks)
		answered := c.Create(t.Context(), note(tc.name)) == nil
		stored := c.Get(t.Context(), client.ObjectKeyFromObject(note(tc.name)), note("")) == nil
		if answered != tc.answered || stored != (tc.status != 0) {
			t.Errorf("%s: answered %v, stored %v", tc.name, answered, stored)
		}
		write := proxy.Writes()[i]
		if write.String() != "POST /api/v1/namespaces/default/configmaps" || write.Status != tc.status || !strings.Contains(string(write.Body), `"name":"`+tc.name) {
			t.Errorf("%s: recorded %v, status %d, body %q", tc.name, write, write.Status, write.Body)
		}
	}
}

func TestAnOutageBreaksWatchesAndRefusesRequests(t *testing.T) {
	proxy, c := throughProxy(t)
	watch, err := c.Watch(t.Context(), &corev1.ConfigMapList{}, client.InNamespace("default"))
	must(t, err)
	must(t, c.Create(t.Context(), note("seen")))
	if event := <-watch.ResultChan(); event.Type != "ADDED" {
		t.Fatalf("first event: %v", event)
	}
	proxy.BeginOutage()
	for event := range watch.ResultChan() {
		t.Logf("as the watch broke: %v", event.Type)
	}
	if err := c.List(t.Context(), &corev1.ConfigMapList{}); !apierrors.IsServiceUnavailable(err) {
		t.Errorf("during the outage: %v", err)
	}
	proxy.EndOutage()
	must(t, c.Create(t.Context(), note("after")))
}
