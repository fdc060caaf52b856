//go:build unix

package transcripts_test

import (
	"context"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/sandbox"
)

const rebootTime = 5 * time.Minute

// start is a cluster that a transcript can begin on. Each runs the model of OpenShift's network operator.
type start struct {
	sandbox.Options
	// prepare, if set, is called once the network is installed.
	prepare func(*world)
	// guarded is a node that gets a pod which may not be evicted, once the preflight is over and a node has rebooted.
	guarded string
}

var clusters = map[string]start{
	"standard":      {},
	"addons":        {prepare: (*world).installAddonsOperator},
	"refused-edit":  {prepare: (*world).editGenevePort},
	"blocked-drain": {guarded: "worker-1"},
	"sdn":           {Options: sandbox.Options{Version: "4.16", ClusterConfig: openShiftSDN()}},
	"bonded": {Options: sandbox.Options{
		Platform: configv1.BareMetalPlatformType, Hosts: sandbox.EveryHost(sandbox.Host{Uplink: "bond0.100"}),
		RebootTime: 2 * rebootTime,
	}},
}

func openShiftSDN() *configv1.NetworkSpec {
	config := sandbox.DefaultClusterConfig()
	config.NetworkType = "OpenShiftSDN"
	return config
}

func (w *world) editGenevePort() {
	config := &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: names.Singleton}}
	const edit = `{"spec":{"defaultNetwork":{"ovnKubernetesConfig":{"genevePort":6082}}}}`
	must(w.t, w.Client.Patch(w.t.Context(), config, client.RawPatch(types.MergePatchType, []byte(edit))))
}

// refusingEvictions answers as the API server does for the only budgets here, which allow no eviction.
type refusingEvictions struct{ client.Client }

func (refusingEvictions) SubResource(string) client.SubResourceClient { return refusedEviction{} }

type refusedEviction struct{ client.SubResourceClient }

func (refusedEviction) Create(context.Context, client.Object, client.Object, ...client.SubResourceCreateOption) error {
	return apierrors.NewTooManyRequests("the disruption budget allows no eviction", 0)
}
