package stockmodel_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// tolerance is how far from the recorded time a change may come.
const tolerance = time.Second

func sample(t *testing.T, name string) []byte {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("../../../../shared/samples/stock", name))
	if errors.Is(err, os.ErrNotExist) {
		t.Skip("the recordings of the stock operator are not in ../shared/samples/stock")
	}
	must(t, err)
	return text
}

// line is one line of a trace.
type line struct {
	T                     float64
	By, Event, Kind, Name string
	Changed               map[string]any
}

func (l line) at() time.Duration { return time.Duration(l.T * float64(time.Second)) }

// change is one tracked field taking a new value.
type change struct {
	at           time.Duration
	field, value string
}

// changes flattens a line. The model's objects are stand-ins, so of digests and
// generations only the fact of a change counts, and the number of objects not at all.
func (l line) changes() []change {
	object := l.Kind + " " + l.Name
	if l.Event != "MODIFIED" {
		return []change{{l.at(), object, l.Event}}
	}
	var all []change
	for _, key := range slices.Sorted(maps.Keys(l.Changed)) {
		switch {
		case key == "relatedObjects", key == "generation" && l.Kind == "Network.config":
		case key == "generation", key == "dataDigest":
			all = append(all, change{l.at(), object + " " + key, ""})
		default:
			all = append(all, change{l.at(), object + " " + key, asJSON(l.Changed[key])})
		}
	}
	return all
}

// settled drops values that stood for under half a second. Stock walks its
// pools in random order, so its conditions flicker.
func settled(all []change) (kept []change) {
	last := map[string]string{}
	for i, c := range all {
		brief := slices.ContainsFunc(all[i+1:], func(next change) bool { return next.field == c.field && next.at-c.at < time.Second/2 })
		if !brief && (c.value == "" || c.value != last[c.field]) {
			kept, last[c.field] = append(kept, c), c.value
		}
	}
	return kept
}

// tracked returns the kind and the fields of an object, as the traces name them.
func tracked(t *testing.T, obj client.Object) (string, map[string]any) {
	fields := map[string]any{}
	switch o := obj.(type) {
	case *corev1.ConfigMap:
		fields["dataDigest"] = o.Data
		for _, match := range regexp.MustCompile(`(?m)^((?:routable-)?mtu)="(\d+)"`).FindAllStringSubmatch(o.Data["ovnkube.conf"], -1) {
			fields[match[1]] = match[2]
		}
		if o.Name == "applied-cluster" {
			var spec operv1.NetworkSpec
			must(t, json.Unmarshal([]byte(o.Data["applied"]), &spec))
			config := spec.DefaultNetwork.OVNKubernetesConfig
			fields["mtu"], fields["ipsecConfig"], fields["migration"] = config.MTU, config.IPsecConfig, spec.Migration
		}
		return "ConfigMap", fields
	case *appsv1.DaemonSet:
		if value, ok := o.Annotations["networkoperator.openshift.io/ipsec-enabled"]; ok {
			fields["ipsec-enabled"] = value
		}
		fields["generation"] = o.Generation
		return "DaemonSet", fields
	case *appsv1.Deployment:
		return "Deployment", map[string]any{"generation": o.Generation}
	case *mcfgv1.MachineConfig:
		return "MachineConfig", map[string]any{"generation": o.Generation}
	case *configv1.Network:
		return "Network.config", map[string]any{"status.clusterNetworkMTU": o.Status.ClusterNetworkMTU, "status.migration": o.Status.Migration}
	case *operv1.Network:
		fields["generation"] = o.Generation
		for _, c := range o.Status.Conditions {
			fields[c.Type] = conditionText(string(c.Status), c.Reason, c.Message)
		}
		return "Network.operator", fields
	case *configv1.ClusterOperator:
		fields["rendered-machineconfig-state"] = o.Annotations["network.operator.openshift.io/rendered-machineconfig-state"]
		for kind, text := range conditionsOf(o) {
			fields[kind] = text
		}
		return "ClusterOperator", fields
	}
	return "", nil
}

func lineFor(t *testing.T, before, after client.Object) line {
	wasKind, was := tracked(t, before)
	kind, now := tracked(t, after)
	if after == nil {
		return line{Event: "DELETED", Kind: wasKind, Name: before.GetName()}
	}
	l := line{Event: "MODIFIED", Kind: kind, Name: after.GetName(), Changed: map[string]any{}}
	if before == nil {
		l.Event = "ADDED"
	}
	for _, key := range slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(now))) {
		if asJSON(was[key]) != asJSON(now[key]) {
			var plain any
			must(t, json.Unmarshal([]byte(asJSON(now[key])), &plain))
			l.Changed[key] = plain
		}
	}
	return l
}

// perform does what the administrator or a simulator did in a line.
func (w *world) perform(l line) {
	number := func(key string, otherwise int32) int32 {
		if n, ok := l.Changed[key].(float64); ok {
			return int32(n)
		}
		return otherwise
	}
	switch l.Kind {
	case "Network.operator":
		config, spec := maps.Clone(l.Changed), map[string]any{}
		if value, ok := config["migration"]; ok {
			spec["migration"] = value
		}
		delete(config, "migration")
		delete(config, "generation")
		spec["defaultNetwork"] = map[string]any{"ovnKubernetesConfig": config}
		w.edit(asJSON(spec))
	case "DaemonSet":
		ds := get[appsv1.DaemonSet](w, ovnNamespace, l.Name)
		updated, available := number("updated", ds.Status.UpdatedNumberScheduled), number("available", ds.Status.NumberAvailable)
		ds.Status = appsv1.DaemonSetStatus{
			ObservedGeneration: ds.Generation, DesiredNumberScheduled: 3, CurrentNumberScheduled: 3,
			UpdatedNumberScheduled: updated, NumberAvailable: available, NumberUnavailable: 3 - available,
		}
		must(w.t, w.Client.Status().Update(w.ctx, ds))
	case "MachineConfigPool":
		var sources []string
		must(w.t, json.Unmarshal([]byte(asJSON(l.Changed["source"])), &sources))
		w.setPool(l.Name, number("updatedMachineCount", 0), sources)
	default:
		w.t.Fatalf("cannot perform %+v", l)
	}
}

// replay performs the others' part of a trace, and compares the model's part
// with stock's. It checks each snapshot at its time.
func (w *world) replay(trace string, snapshots map[time.Duration]string) {
	w.t.Helper()
	var want, got []change
	start := w.clock.Now()
	record := func(before, after client.Object) {
		if l := lineFor(w.t, before, after); l.Kind != "" {
			l.T = w.clock.Since(start).Seconds()
			got = append(got, l.changes()...)
		}
	}
	runUntil := func(end time.Duration) {
		w.store.Changed = record
		for _, at := range slices.Sorted(maps.Keys(snapshots)) {
			if now := w.clock.Since(start); now < at && at <= end {
				w.run(at - now)
				w.expectSnapshot(snapshots[at])
			}
		}
		w.run(end - w.clock.Since(start))
		w.store.Changed = nil
	}
	var l line
	for text := range bytes.Lines(sample(w.t, trace)) {
		l = line{}
		must(w.t, json.Unmarshal(text, &l))
		if l.By == "stock" {
			want = append(want, l.changes()...)
		} else if l.By != "" {
			runUntil(l.at())
			w.perform(l)
		}
	}
	runUntil(l.at() + onePass)
	want, got = settled(want), settled(got)
	same := func(a, b change) bool {
		return a.field == b.field && a.value == b.value && (a.at-b.at).Abs() <= tolerance
	}
	w.expect(len(want) > 0 && slices.EqualFunc(want, got, same), "%s\nstock:\n%smodel:\n%s", trace, table(want), table(got))
}

func table(changes []change) string {
	var text strings.Builder
	for _, c := range changes {
		fmt.Fprintln(&text, c.at.Round(10*time.Millisecond), c.field, c.value)
	}
	return text.String()
}

type snapshot struct {
	OperatorConfig  operv1.Network
	ClusterConfig   configv1.Network
	ClusterOperator configv1.ClusterOperator
	AppliedCluster  corev1.ConfigMap
	MachineConfigs  []mcfgv1.MachineConfig
	DaemonSets      []struct {
		Namespace, Name     string
		Labels, Annotations map[string]string
	}
}

func readSnapshot(t *testing.T, name string) (s snapshot) {
	t.Helper()
	must(t, yaml.Unmarshal(sample(t, name+".yaml"), &s))
	return s
}

func (w *world) expectSnapshot(name string) {
	w.t.Helper()
	s := readSnapshot(w.t, name)
	same := func(what string, got, want any) {
		w.t.Helper()
		w.expect(asJSON(got) == asJSON(want), "%s: %s is\n%s, want\n%s", name, what, asJSON(got), asJSON(want))
	}
	s.ClusterConfig.Status.Conditions = nil
	same("the spec", w.config().Spec, s.OperatorConfig.Spec)
	same("applied", w.record().Data, s.AppliedCluster.Data)
	same("the cluster's status", w.status(), s.ClusterConfig.Status)
	co := get[configv1.ClusterOperator](w, "", "network")
	same("the conditions", conditionsOf(co), conditionsOf(&s.ClusterOperator))
	same("the versions", co.Status.Versions, s.ClusterOperator.Status.Versions)
	var machineConfigs, daemonSets []string
	for _, mc := range s.MachineConfigs {
		machineConfigs = append(machineConfigs, mc.Name)
	}
	for _, want := range s.DaemonSets {
		if want.Namespace == ovnNamespace {
			got := get[appsv1.DaemonSet](w, want.Namespace, want.Name)
			same(want.Name, []any{got.Labels, got.Annotations}, []any{want.Labels, want.Annotations})
			daemonSets = append(daemonSets, want.Name)
		}
	}
	same("the MachineConfigs", w.names(&mcfgv1.MachineConfigList{}, "ipsec"), machineConfigs)
	same("the DaemonSets", w.names(&appsv1.DaemonSetList{}, "ovn"), daemonSets)
}

// asRecorded starts with only what the CRD would default, which no client in memory does.
func asRecorded(t *testing.T) *world {
	t.Helper()
	var spec operv1.NetworkSpec
	must(t, yaml.Unmarshal([]byte(`{operatorLogLevel: Normal, defaultNetwork: {ovnKubernetesConfig:
  {ipsecConfig: {mode: Disabled}, policyAuditConfig: {maxLogFiles: 5}}}}`), &spec))
	return installed(t, sandbox.Options{OperatorConfig: &spec})
}

func TestTheModelReplaysTheRecordedTraces(t *testing.T) {
	const s = time.Second
	w := asRecorded(t)
	w.Hold(sandbox.HopWorkloads)
	w.expectSnapshot("00-steady")
	w.replay("trace-mtu-migration.jsonl", map[time.Duration]string{s / 5: "10-mtu-patched", 30 * s: "11-mtu-migrating", 65 * s: "12-mtu-finalized"})
	w.replay("trace-ipsec-enable.jsonl", map[time.Duration]string{
		30 * s: "20-ipsec-waiting-for-pools", 60 * s: "21-ipsec-pools-done", 240 * s: "22-ipsec-on",
	})
	w.replay("trace-ipsec-disable.jsonl", map[time.Duration]string{35 * s: "23-ipsec-off-first-pass", 240 * s: "24-ipsec-off"})
}

func TestTheModelFailsInTheRecordedWords(t *testing.T) {
	for name, act := range map[string]func(*world){
		"13-mtu-cleared-without-mtu": func(w *world) {
			w.edit(migration(1400, 1354))
			w.run(onePass)
			w.edit(`{"migration":null}`)
			w.run(time.Second)
		},
		"30-unsafe-rejected": func(w *world) {
			w.edit(ovn(`{"genevePort":6082}`))
			w.run(time.Second)
		},
		"51-additional-network-missing-namespace": func(w *world) {
			w.edit(missingNamespace)
			w.run(3 * time.Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			recorded := readSnapshot(t, name)
			w := asRecorded(t)
			act(w)
			want := conditionsOf(&recorded.ClusterOperator)["Degraded"]
			w.expect(w.condition("Degraded") == want, "Degraded is\n%s, want\n%s", w.condition("Degraded"), want)
		})
	}
}
