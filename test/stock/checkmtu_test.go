package stock_test

import (
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestCheckMTUNeedsNoImageOfOursAndCleanupFindsAKilledOne(t *testing.T) {
	w := suite.New(t, h.Options{Cluster: sandbox.Options{StockModel: true, Masters: 1, Workers: 1}, Uninstalled: true})
	w.Eventually("stock has installed the network", func() bool { return w.ClusterConfig().Status.ClusterNetworkMTU != 0 })
	w.Cnoctl("check", "mtu").Expect(exitDone, "2 nodes passed")
	w.Cnoctl("cleanup", "--yes").Expect(exitDone, "Nothing to do")

	left := metav1.ObjectMeta{Namespace: h.Namespace, Name: "killed", Labels: map[string]string{"cnoctl.io/mtu-check": "killed"}}
	h.Must(t, w.Client.Create(t.Context(), &networkingv1.NetworkPolicy{ObjectMeta: left}))
	w.Cnoctl("cleanup", "--yes").Expect(exitDone, "check mtu", "Removed")
	w.Cnoctl("cleanup", "--yes").Expect(exitDone, "Nothing to do")
}
