package commit_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/workflow/commit"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

var facts = migrations.Facts{HostMTU: migrations.HostMTU{Value: 1500}, Roles: []string{"master", "worker"}}

func ended(t *testing.T, phase machine.Phase, req migrations.Request) *store.Workflow {
	t.Helper()
	if req.Applied == nil {
		req.Applied = storetest.Spec(1400)
	}
	if req.Written == nil {
		req.Written = req.Applied
	}
	req.Facts = facts
	plan, err := migrations.For(req)
	storetest.Must(t, err)
	w := &store.Workflow{Plan: plan}
	w.Phase = phase
	return w
}

// undone aborts a workflow at a place, and lets the way back end.
func undone(t *testing.T, w *store.Workflow, step int, phase machine.Phase) *store.Workflow {
	t.Helper()
	inEffect := step
	if !phase.StepTookEffect() {
		inEffect--
	}
	back, err := migrations.Back(w.Plan, inEffect, false, w.Plan.Goal(), facts)
	storetest.Must(t, err)
	w.Abort, w.Plan, w.Phase = &machine.Abort[migrations.Plan]{Step: step, Phase: phase, Plan: w.Plan}, back, machine.Aborted
	return w
}

// gist has a line for each object, with its spec if it is a patch.
func gist(t *testing.T, objects commit.Objects) (lines []string) {
	t.Helper()
	for _, object := range objects {
		var manifest struct {
			APIVersion string
			Metadata   struct{ Name string }
			Spec       any
		}
		storetest.Must(t, json.Unmarshal(object.Manifest, &manifest))
		what := manifest.Metadata.Name
		if object.Action == commit.Merge {
			spec, err := json.Marshal(manifest.Spec)
			storetest.Must(t, err)
			group, _, _ := strings.Cut(manifest.APIVersion, ".")
			what = group + " " + string(spec)
		}
		lines = append(lines, fmt.Sprintf("%s %s", object.Action, what))
	}
	return lines
}

func inOVN(fields string) string {
	return `Merge operator {"defaultNetwork":{"ovnKubernetesConfig":{` + fields + `}}}`
}

func TestWhatThereIsToCommit(t *testing.T) {
	lower := migrations.Request{Desired: storetest.Spec(1354)}
	jumbo := migrations.Request{Desired: storetest.Spec(8900), Hosts: migrations.Uplink{Interface: "eth0", MTU: 9000}}
	wider := storetest.Spec(1400, func(s *operv1.NetworkSpec) { s.ClusterNetwork[0].CIDR = "10.128.0.0/13" })
	const pools = `{"clusterNetwork":[{"cidr":"10.128.0.0/13","hostPrefix":23}]}`
	oldSpelling := storetest.Spec(1400, func(s *operv1.NetworkSpec) { s.DefaultNetwork.OVNKubernetesConfig.V4InternalSubnet = "100.70.0.0/16" })
	newSpelling := storetest.Spec(1400, func(s *operv1.NetworkSpec) {
		s.DefaultNetwork.OVNKubernetesConfig.IPv4 = &operv1.IPv4OVNKubernetesConfig{InternalJoinSubnet: "100.71.0.0/16"}
	})
	bare := &operv1.NetworkSpec{ClusterNetwork: wider.ClusterNetwork, ServiceNetwork: wider.ServiceNetwork}
	plugin := func(network operv1.DefaultNetworkDefinition) *operv1.NetworkSpec {
		spec := bare.DeepCopy()
		spec.DefaultNetwork = network
		return spec
	}
	fromBare := func(to operv1.OVNKubernetesConfig) migrations.Request {
		return migrations.Request{
			Applied: wider, Written: plugin(operv1.DefaultNetworkDefinition{Type: operv1.NetworkTypeOVNKubernetes}),
			Desired: plugin(operv1.DefaultNetworkDefinition{Type: operv1.NetworkTypeOVNKubernetes, OVNKubernetesConfig: &to}),
		}
	}
	sdn := plugin(operv1.DefaultNetworkDefinition{
		Type: operv1.NetworkTypeOpenShiftSDN, OpenShiftSDNConfig: &operv1.OpenShiftSDNConfig{MTU: new(uint32(1450))},
	})
	leaveSDN := migrations.Request{
		Applied: config.Recorded(sdn), Written: sdn, Desired: plugin(operv1.DefaultNetworkDefinition{Type: operv1.NetworkTypeOVNKubernetes}),
	}
	byHand := ended(t, machine.Succeeded, lower).Plan.Steps[0].Spec
	if config.MTUMigration(byHand) == nil {
		t.Fatal("the first step holds no migration")
	}

	for name, c := range map[string]struct {
		workflow *store.Workflow
		direct   commit.Direct
		want     []string
	}{
		"an MTU": {workflow: ended(t, machine.Succeeded, lower), want: []string{inOVN(`"mtu":1354`)}},
		"an edit that cnoctl did not write": {
			workflow: ended(t, machine.Succeeded, migrations.Request{Desired: lower.Desired, Written: lower.Desired}),
			want:     []string{inOVN(`"mtu":1354`)},
		},
		"IPsec, and the room made for it": {
			workflow: ended(t, machine.Succeeded, migrations.Request{Desired: storetest.Spec(1400, storetest.Encrypted)}),
			want:     []string{inOVN(`"ipsecConfig":{"mode":"Full"},"mtu":1354`)},
		},
		"pools, in both objects": {
			workflow: ended(t, machine.Succeeded, migrations.Request{Desired: wider}),
			want:     []string{"Merge config " + pools, "Merge operator " + pools},
		},
		"no block that only the Go types spell out": {
			workflow: ended(t, machine.Succeeded, fromBare(operv1.OVNKubernetesConfig{GatewayConfig: &operv1.GatewayConfig{RoutingViaHost: true}})),
			want:     []string{inOVN(`"gatewayConfig":{"routingViaHost":true}`)},
		},
		"an empty block that means something": {
			workflow: ended(t, machine.Succeeded, fromBare(operv1.OVNKubernetesConfig{HybridOverlayConfig: &operv1.HybridOverlayConfig{}})),
			want:     []string{inOVN(`"hybridOverlayConfig":{"hybridClusterNetwork":null}`)},
		},
		"another plugin, without its defaults": {
			workflow: ended(t, machine.Succeeded, leaveSDN),
			want: []string{
				`Merge config {"networkType":"OVNKubernetes"}`,
				`Merge operator {"defaultNetwork":{"openshiftSDNConfig":null,"ovnKubernetesConfig":{"mtu":1400},"type":"OVNKubernetes"},` +
					`"kubeProxyConfig":null}`,
			},
		},
		"a field that goes": {
			workflow: ended(t, machine.Succeeded, migrations.Request{Applied: oldSpelling, Desired: newSpelling}),
			want:     []string{inOVN(`"ipv4":{"internalJoinSubnet":"100.71.0.0/16"},"v4InternalSubnet":null`)},
		},
		"a migration begun by hand": {
			workflow: ended(t, machine.Succeeded, migrations.Request{Applied: byHand, Desired: lower.Desired}),
			want:     []string{`Merge operator {"defaultNetwork":{"ovnKubernetesConfig":{"mtu":1354}},"migration":null}`},
		},
		"the hosts' MTU": {
			workflow: ended(t, machine.Succeeded, jumbo),
			want:     []string{inOVN(`"mtu":8900`), "Add 99-master-cnoctl-host-mtu", "Add 99-worker-cnoctl-host-mtu"},
		},
		"an abort": {
			workflow: undone(t, ended(t, machine.Pending, lower), 1, machine.WaitingForMachines), want: []string{inOVN(`"mtu":1400`)},
		},
		"an abort before the hosts' step": {
			workflow: undone(t, ended(t, machine.Pending, jumbo), 2, machine.Validating), want: []string{inOVN(`"mtu":1400`)},
		},
		"an abort in the hosts' step": {
			workflow: undone(t, ended(t, machine.Pending, jumbo), 2, machine.WaitingForMachines),
			want:     []string{inOVN(`"mtu":1400`), "Delete 99-master-cnoctl-host-mtu", "Delete 99-worker-cnoctl-host-mtu"},
		},
		"withdrawn":  {workflow: ended(t, machine.Aborted, jumbo)},
		"running":    {workflow: ended(t, machine.WaitingForMachines, lower)},
		"rejected":   {workflow: ended(t, machine.Rejected, lower)},
		"superseded": {workflow: ended(t, machine.Superseded, lower)},
		"no workflow": {
			direct: commit.Direct{ClusterConfig: json.RawMessage(`{"serviceNodePortRange":"30000-33000"}`)},
			want:   []string{`Merge config {"serviceNodePortRange":"30000-33000"}`},
		},
		"nothing at all": {},
	} {
		t.Run(name, func(t *testing.T) {
			objects, err := commit.Of(c.workflow, c.direct)
			storetest.Must(t, err)
			if diff := cmp.Diff(c.want, gist(t, objects)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
