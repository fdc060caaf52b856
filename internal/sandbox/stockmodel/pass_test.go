package stockmodel_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

const missingNamespace = `{"additionalNetworks":[{"name":"lost","namespace":"absent","type":"Raw","rawCNIConfig":"{}"}]}`

func withoutTimers() sandbox.Options {
	return sandbox.Options{Delays: sandbox.Delays{StockResync: never, StockRetry: never}}
}

func TestOnlySomeChangesStartAPass(t *testing.T) {
	w := installed(t, withoutTimers())
	const note = `{"metadata":{"annotations":{"note":"x"}}}`
	for _, step := range []struct {
		name   string
		act    func()
		passes int
	}{
		{"an annotation", func() { w.patch(w.config(), note) }, 0},
		{"a node's annotation", func() { w.patch(get[corev1.Node](w, "", "worker-0"), note) }, 0},
		{"a key beside applied", func() { w.patch(w.record(), `{"data":{"workflow":"x"}}`) }, 0},
		{"a deleted operand", func() { must(t, w.Client.Delete(w.ctx, w.node())) }, 0},
		{"a pool", func() { w.setPool("worker", 1, nil) }, 0},
		{"another ConfigMap", w.poke, 1},
		{"a node's label", func() { w.patch(get[corev1.Node](w, "", "worker-0"), `{"metadata":{"labels":{"a":"b"}}}`) }, 1},
		{"the spec", func() { w.edit(`{"observedConfig":{"token":"t1"}}`) }, 1},
	} {
		before := w.StockPasses()
		step.act()
		w.run(2 * onePass)
		w.expect(w.StockPasses()-before == step.passes, "%s started %d passes, want %d", step.name, w.StockPasses()-before, step.passes)
	}
	w.expectApplied(`"token":"t1"`, true)
	w.expect(w.record().Data["workflow"] == "x", "another's key was lost")
	w.expect(w.node().Status.NumberAvailable == 3, "the deleted operand is not back")
}

func TestDeletingAppliedForcesAChangeOnlyAtTheNextRetry(t *testing.T) {
	w := installed(t, sandbox.Options{})
	w.edit(ovn(`{"genevePort":6082}`))
	w.run(110 * time.Second)
	must(t, w.Client.Delete(w.ctx, w.record()))
	w.run(50 * time.Second)
	w.expect(len(w.names(&corev1.ConfigMapList{}, "applied")) == 0, "the retry came early")
	w.run(10 * time.Second)
	w.expectApplied("6082", true)
	w.expectCondition("Degraded", "genevePort")
	w.run(onePass)
	w.expectCondition("Degraded", "False")
}

func TestAFailingOperandIsHeldBackAndKeepsTheMigrationFromTheStatus(t *testing.T) {
	w := installed(t, sandbox.Options{})
	w.edit(missingNamespace)
	w.edit(migration(1400, 1354))
	w.run(140 * time.Second)
	w.expectApplied(`"mtu":1354`, true)
	w.expectCondition("Degraded", "False")
	w.run(40 * time.Second)
	w.expectCondition("Degraded", "ApplyOperatorConfig")
	w.expect(w.status().Migration == nil, "the migration was published")
	w.edit(`{"additionalNetworks":null}`)
	w.run(2 * onePass)
	w.expectCondition("Degraded", "False")
	w.expect(w.status().Migration != nil, "the migration was not published")
}

func TestStockIgnoresEditsInSilence(t *testing.T) {
	for name, act := range map[string]func(*world){
		"unmanaged": func(w *world) {
			w.edit(`{"managementState":"Unmanaged"}`)
			w.editCluster(`{"serviceNodePortRange":"30000-32999"}`)
		},
		"dead":               func(w *world) { w.KillStock() },
		"unparsable applied": func(w *world) { w.patch(w.record(), `{"data":{"applied":"{"}}`) },
		"no Proxy":           func(w *world) { must(w.t, w.Client.Delete(w.ctx, get[configv1.Proxy](w, "", "cluster"))) },
	} {
		t.Run(name, func(t *testing.T) {
			w := installed(t, sandbox.Options{})
			act(w)
			w.edit(ipsec("Full"))
			w.run(4 * time.Minute)
			w.expectApplied("Full", false)
			w.expectCondition("Degraded", "False")
		})
	}
}

func TestANewProcessWaitsOutTheLeaseAndFinishesThePass(t *testing.T) {
	w := installed(t, withoutTimers())
	holder := func() string {
		return *get[coordinationv1.Lease](w, operatorNamespace, "network-operator-lock").Spec.HolderIdentity
	}
	first := holder()
	w.expect(strings.HasPrefix(first, "network-operator_"), "the holder is %s", first)
	w.HoldStock(sandbox.StockBeforeConfig)
	w.edit(migration(1400, 1354))
	w.run(200 * time.Second)
	w.expect(w.StockHeld() && !w.StockIdle(), "stock is not held")
	w.expect(w.ExpireStockLease(w.ctx) != nil, "a live Lease was expired")
	w.expectApplied(`"mtu":1354`, true)

	w.KillStock()
	w.ReleaseStock()
	w.ReviveStock()
	w.run(100 * time.Second)
	w.expect(holder() == first && w.status().Migration == nil, "the Lease was not waited for")
	w.run(37*time.Second + onePass)
	w.expect(holder() != first && w.status().Migration != nil, "the new process did not finish")

	second := holder()
	w.KillStock()
	must(t, w.ExpireStockLease(w.ctx))
	w.ReviveStock()
	w.run(0)
	w.expect(holder() != second, "an expired Lease was not taken at once")
}

func TestOthersConditionsAreCopiedLateAndNeverRemoved(t *testing.T) {
	w := installed(t, withoutTimers())
	config := w.config()
	config.Status.Conditions = append(config.Status.Conditions, operv1.OperatorCondition{Type: "Other", Status: operv1.ConditionTrue})
	must(t, w.Client.Status().Update(w.ctx, config))
	w.run(time.Second)
	w.expect(w.condition("Other") == "", "it was copied with no pass")
	w.poke()
	w.run(onePass)
	w.expectCondition("Other", "True")
	config = w.config()
	config.Status.Conditions = slices.DeleteFunc(config.Status.Conditions, func(c operv1.OperatorCondition) bool { return c.Type == "Other" })
	must(t, w.Client.Status().Update(w.ctx, config))
	w.poke()
	w.run(onePass)
	w.expectCondition("Other", "True")
}

func TestBadEditsAreRefusedAtOnce(t *testing.T) {
	const pool = `{"clusterNetwork":[{"cidr":"10.128.0.0/14","hostPrefix":23}`
	for want, act := range map[string]func(*world){
		"MTU without migration":                          func(w *world) { w.edit(ovn(`{"mtu":1300}`)) },
		"is invalid (invalid configuration: [invalid MT": func(w *world) { w.edit(ovn(`{"mtu":100}`)) },
		"From(1300) not equal":                           func(w *world) { w.edit(migration(1300, 1200)) },
		"has to be at least 1546":                        func(w *world) { w.edit(migration(1400, 1400)); w.edit(ipsec("Full")) },
		"required fields is missing":                     func(w *world) { w.edit(`{"migration":{"mtu":{}}}`) },
		"type migration is not supported":                func(w *world) { w.edit(`{"migration":{"networkType":"Calico"}}`) },
		"is not large enough":                            func(w *world) { w.edit(ovn(`{"ipv4":{"internalJoinSubnet":"100.70.0.0/23"}}`)) },
		"v4InternalJoinSubnet CIDR 10.128.0.0/16 is":     func(w *world) { w.edit(ovn(`{"v4InternalSubnet":"10.128.0.0/16"}`)) },
		"cannot change default network type":             func(w *world) { w.editCluster(`{"networkType":"Calico"}`) },
		"unsupported change to ServiceNetwork":           func(w *world) { w.editCluster(`{"serviceNetwork":["172.31.0.0/16"]}`) },
		"reducing IP range":                              func(w *world) { w.editCluster(strings.Replace(pool, "/14", "/15", 1) + `]}`) },
		"adding/removing":                                func(w *world) { w.editCluster(pool + `,{"cidr":"10.0.0.0/14","hostPrefix":23}]}`) },
		"cluster configuration is invalid (CIDRs":        func(w *world) { w.editCluster(`{"serviceNetwork":["10.128.0.0/16"]}`) },
	} {
		t.Run(want, func(t *testing.T) {
			w := installed(t, withoutTimers())
			before := w.record().Data["applied"]
			act(w)
			w.run(time.Second)
			w.expectCondition("Degraded", want)
			w.expectApplied(before, true)
		})
	}
}

func TestAMigrationCanBeTurnedBackToWhereItBegan(t *testing.T) {
	w := installed(t, withoutTimers())
	for _, spec := range []string{migration(1400, 1354), migration(1400, 1400), `{"migration":null}`} {
		w.edit(spec)
		w.run(onePass)
		w.expectCondition("Degraded", "False")
	}
	w.expect(w.status().Migration == nil && w.status().ClusterNetworkMTU == 1400, "the status is %+v", w.status())
}
