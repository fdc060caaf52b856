package cluster

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// leaseServer is an API server with a clock of its own, and a Lease of ten minutes that was renewed some time ago.
func leaseServer(t *testing.T, ahead, age time.Duration) string {
	const group = "coordination.k8s.io"
	version := metav1.GroupVersionForDiscovery{GroupVersion: group + "/v1", Version: "v1"}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		now := time.Now().Add(ahead)
		var answer any
		switch {
		case r.URL.Path == "/api":
			answer = metav1.APIVersions{}
		case r.URL.Path == "/apis":
			answer = metav1.APIGroupList{Groups: []metav1.APIGroup{{Name: group, Versions: []metav1.GroupVersionForDiscovery{version}}}}
		case strings.HasSuffix(r.URL.Path, "/v1"):
			answer = metav1.APIResourceList{APIResources: []metav1.APIResource{{Name: "leases", Kind: "Lease", Namespaced: true}}}
		default:
			answer = coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{
				HolderIdentity: new("stock"), LeaseDurationSeconds: new(int32(600)), RenewTime: new(metav1.NewMicroTime(now.Add(-age))),
			}}
		}
		w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
		w.Header().Set("Content-Type", "application/json")
		if err := json.NewEncoder(w).Encode(answer); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestALeaseIsJudgedByTheClustersClock(t *testing.T) {
	for _, ahead := range []time.Duration{-time.Hour, 0, time.Hour} {
		for age, alive := range map[time.Duration]bool{time.Minute: true, 20 * time.Minute: false} {
			c, err := Connect(&rest.Config{Host: leaseServer(t, ahead, age)})
			if err != nil {
				t.Fatal(err)
			}
			if operator, err := c.Detect(t.Context()); err != nil || operator.Alive != alive {
				t.Errorf("with the cluster %s ahead, a Lease renewed %s ago gives %+v, %v", ahead, age, operator, err)
			}
		}
	}
}
