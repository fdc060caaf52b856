package safety_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/uplink"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
	"github.com/cnoctl/cnoctl/migrations"
)

// hostsTo is migrate mtu with --machine-mtu, and an --interface for each word.
func hostsTo(mtu uint32, interfaces string) control.Change {
	c := control.Change{Edit: control.SetPodMTU(mtu - 100), Hosts: migrations.Uplink{MTU: mtu}}
	for word := range strings.FieldsSeq(interfaces) {
		c.Interfaces = append(c.Interfaces, uplink.ParseChoice(word))
	}
	return c
}

// createAll stores each document of a YAML stream.
func (w *world) createAll(documents string) {
	w.t.Helper()
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(documents), len(documents))
	for {
		obj := &unstructured.Unstructured{}
		err := decoder.Decode(obj)
		if errors.Is(err, io.EOF) {
			return
		}
		must(w.t, err)
		status := obj.Object["status"]
		must(w.t, w.Client.Create(w.ctx, obj))
		if obj.Object["status"] = status; status != nil {
			must(w.t, w.Client.Status().Update(w.ctx, obj))
		}
	}
}

// reportDevices publishes each node's devices as NMState does.
func (w *world) reportDevices() {
	for node, truth := range w.Truths() {
		var links []string
		for _, d := range truth.Network.Devices {
			link := fmt.Sprintf("name: %s, type: %s, mtu: %d", d.Name, d.Kind, d.MTU)
			switch d.Kind {
			case "vlan":
				link += ", vlan: {base-iface: " + d.Lower[0] + "}"
			case "bond":
				link += ", link-aggregation: {port: [" + strings.Join(d.Lower, ", ") + "]}"
			case "ovs-interface":
				link += "}, {name: br-ex, type: ovs-bridge, bridge: {port: [{name: br-ex}, {name: " + d.Lower[0] + "}]}"
			}
			links = append(links, "{"+link+"}")
		}
		w.createAll(fmt.Sprintf("apiVersion: nmstate.io/v1beta1\nkind: NodeNetworkState\nmetadata: {name: %s}\n"+
			"status: {currentState: {interfaces: [%s]}}\n", node, strings.Join(links, ", ")))
	}
}

// proposed returns a change's plan, or the details of its refusal.
func (w *world) proposed(c control.Change) (plan migrations.Plan, refusal string) {
	w.t.Helper()
	err := w.try(func(ctx context.Context, s *control.Session) error {
		p, err := s.Propose(ctx, c)
		if err == nil {
			plan = p.Plan
		}
		return err
	})
	if refused, is := errors.AsType[*control.Refused](err); is {
		return plan, strings.Join(refused.Details, "\n")
	}
	must(w.t, err)
	return plan, ""
}

// hostConfigs returns the annotation of each of our MachineConfigs, after its name.
func (w *world) hostConfigs() (found []string) {
	var list mcfgv1.MachineConfigList
	must(w.t, w.Client.List(w.ctx, &list))
	for _, config := range list.Items {
		if strings.HasSuffix(config.Name, "-cnoctl-host-mtu") {
			found = append(found, config.Name+" "+config.Annotations["cnoctl.io/uplink"])
		}
	}
	slices.Sort(found)
	return found
}

func (w *world) expectHostsAt(ending string, mtu int) {
	w.t.Helper()
	w.expect(w.observer.seen.current().Phase == ending, "want the workflow %s", ending)
	for node, truth := range w.Truths() {
		bridge := truth.Network.Bridge().MTU
		w.expect(truth.Lasting == mtu && bridge == mtu, "%s has MTU %d, and would boot with %d", node, bridge, truth.Lasting)
	}
}

func mixedHosts() sandbox.Options {
	return sandbox.Options{Pools: map[string]int{"infra": 1}, Hosts: map[string]sandbox.Host{
		"master": {Uplink: "ens1"}, "worker-0": {Uplink: "bond0.10"}, "worker-1": {Uplink: "ens3"}, "infra": {Uplink: "ens4.20"},
	}}
}

func TestAutoRaisesAndLowersHostsThatDifferByPoolAndNode(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, mixedHosts())
		w.reportDevices()
		w.cnoctl(change(hostsTo(9000, "auto")))
		w.expectHostsAt("Succeeded", 9000)
		w.expect(len(w.hostConfigs()) == 3, "our MachineConfigs are %q", w.hostConfigs())
		again, refusal := w.proposed(hostsTo(9000, "auto"))
		w.expect(again.Len() == 0 && refusal == "", "the same command plans %d steps: %s", again.Len(), refusal)

		w.cnoctl(change(hostsTo(1500, "auto")))
		w.expectHostsAt("Succeeded", 1500)
	})
}

// surveying adds to a change what probe pods find, as the command does. The simulators run between its requests.
func (w *world) surveying(c control.Change) control.Change {
	w.t.Helper()
	w.fault = func(_ *process, _ memory.Request, send func() error) error {
		defer w.moveOn()
		return send()
	}
	must(w.t, w.try(func(ctx context.Context, s *control.Session) (err error) {
		var whyNot string
		c.Survey, whyNot, err = s.SurveyUplinks(ctx, nodetask.Options{Now: w.clock.Now}, func() {})
		w.expect(whyNot == "", "no survey: %s", whyNot)
		return err
	}))
	w.fault = nil
	return c
}

func TestTheSurveyFindsAVLANsParentAndAProfileInTheWay(t *testing.T) {
	t.Parallel()
	opts := sandbox.Options{Hosts: map[string]sandbox.Host{"worker": {Uplink: "bond0.10"}, "worker-1": {Setup: sandbox.ByProfile}}}
	w := installed(t, besideStock, opts)
	_, refusal := w.proposed(w.surveying(hostsTo(9000, "auto")))
	w.expect(strings.Contains(refusal, "node worker-1: even with the MachineConfig, bond0.10 will boot with MTU 1500, from profile"),
		"the refusal is %q", refusal)

	delete(opts.Hosts, "worker-1")
	w = installed(t, besideStock, opts)
	w.cnoctl(change(fewestReboots(w.surveying(hostsTo(9000, "auto")))))
	w.expectHostsAt("Succeeded", 9000)
	w.cnoctl(change(w.surveying(hostsTo(1500, "auto"))))
	w.expectHostsAt("Succeeded", 1500)
}

func TestNamesGivenToTheWrongPoolsStopAMergedRound(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, sandbox.Options{Hosts: map[string]sandbox.Host{"master": {Uplink: "ens1"}}})
	w.cnoctl(change(fewestReboots(hostsTo(9000, "master=eth0 worker=ens1"))))
	w.expect(w.condition("WorkflowBlocked").Reason == "ProofFailed", "want the proof to fail")
	w.cnoctl(abort)
	w.expectHostsAt("Aborted", 1500)
}

func TestAnAbortPutsBackTheMachineConfigsOfOneInterface(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, sandbox.Options{Pools: map[string]int{"infra": 1}})
	w.cnoctl(change(hostsTo(4000, "eth0")))
	before := w.hostConfigs()
	w.expect(slices.Equal(before, []string{
		`99-master-cnoctl-host-mtu {"interface":"eth0","mtu":4000}`, `99-worker-cnoctl-host-mtu {"interface":"eth0","mtu":4000}`,
	}), "our MachineConfigs are %q", before)

	rise := hostsTo(9000, "eth0 infra=eth0 infra=eth1")
	rise.PauseAfterStep = true
	w.cnoctl(change(rise))
	w.cnoctl(resumeAt(2))
	w.expect(len(w.hostConfigs()) == 3, "our MachineConfigs are %q", w.hostConfigs())
	w.cnoctl(abort)
	w.expectHostsAt("Aborted", 4000)
	w.expect(slices.Equal(w.hostConfigs(), before), "our MachineConfigs are %q", w.hostConfigs())
}

func TestNMStateRulesOutAChangeOfTheHostsButNotOfThePods(t *testing.T) {
	t.Parallel()
	for way, arrange := range map[string]func(*world){
		"through NMState": func(w *world) {
			must(t, w.AddHostFile(w.ctx, "20-br-ex", "worker", "/etc/nmstate/openshift/worker-0.yml", "interfaces: []\n"))
		},
		"through that policy": func(w *world) {
			w.createAll("apiVersion: nmstate.io/v1\nkind: NodeNetworkConfigurationPolicy\nmetadata: {name: bridge}\n" +
				"spec: {desiredState: {interfaces: [{name: br-ex, mtu: '1500'}]}}\n")
		},
	} {
		w := installed(t, besideStock, sandbox.Options{})
		arrange(w)
		for _, interfaces := range []string{"", "eth0"} {
			_, refusal := w.proposed(hostsTo(9000, interfaces))
			w.expect(strings.Contains(refusal, way), "the refusal %q lacks %q", refusal, way)
		}
		pods, refusal := w.proposed(control.Change{Edit: control.SetPodMTU(1300)})
		w.expect(pods.Len() == 2, "the pods alone: %d steps, %s", pods.Len(), refusal)
	}
}

func sampleOfHosts(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("..", "..", "..", "shared", "samples", "ordinary", name))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the sample %s is not on this machine", name)
	}
	must(t, err)
	return string(data)
}

func TestTheSamplesOfAVLANOnABondAndOfNMStatesBridge(t *testing.T) {
	t.Parallel()
	states, bridge := sampleOfHosts(t, "nodenetworkstates-vlan-on-bond.yaml"), sampleOfHosts(t, "machineconfig-br-ex-by-nmstate.yaml")
	w := installed(t, besideStock, sandbox.Options{})
	w.createAll(states)
	for _, interfaces := range []string{"auto", "bond0.10", "bond0", "bond0 bond0.10"} {
		plan, refusal := w.proposed(hostsTo(9000, interfaces))
		w.expect(plan.Len() == 3 && strings.Contains(plan.Steps[1].Summary, "on bond0 and bond0.10 of every host"),
			"--interface %s: %+v %s", interfaces, plan.Steps, refusal)
	}
	for _, interfaces := range []string{"bnod0", "br-ex", "lo", "bnod0 bond0"} {
		_, refusal := w.proposed(hostsTo(9000, interfaces))
		w.expect(refusal != "", "--interface %s is planned", interfaces)
	}
	w.createAll(bridge)
	_, refusal := w.proposed(hostsTo(9000, "auto"))
	w.expect(strings.Contains(refusal, "through NMState"), "the refusal is %q", refusal)
}
