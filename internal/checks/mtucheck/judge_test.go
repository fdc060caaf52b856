package mtucheck

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
)

// sound returns nodes a, b, c... on which all is well. The first three are the targets.
func sound(count int) (m Measurement) {
	for i := range count {
		node := Node{Name: string(rune('a' + i))}
		end := func(device string, mtu int) *Endpoint {
			e := &Endpoint{Interface: device, MTU: mtu, RouteMTU: mtu}
			for target := range min(count, targetCount) {
				if target != i {
					e.Paths = append(e.Paths, Path{To: string(rune('a' + target)), Sends: mtu, Carries: mtu})
				}
			}
			return e
		}
		node.Host, node.Pod = end("br-ex", 1500), end("eth0", 1400)
		m.Nodes = append(m.Nodes, node)
	}
	return m
}

// limit narrows each path of a layer that has one of these nodes at either end, or with "ab" the path from a to b.
func limit(m Measurement, l layer, to int, which ...string) {
	for _, node := range m.Nodes {
		for i, path := range (*l.of(&node)).Paths {
			if slices.Contains(which, node.Name) || slices.Contains(which, path.To) || slices.Contains(which, node.Name+path.To) {
				(*l.of(&node)).Paths[i].Carries = min(to, path.Carries)
			}
		}
	}
}

func resize(m Measurement, l layer, node, accepts, sends int) {
	end := *l.of(&m.Nodes[node])
	end.MTU, end.RouteMTU = accepts, sends
	limit(m, l, accepts, m.Nodes[node].Name)
}

// route has a router report a limit to host e.
func route(m Measurement, limit int) {
	for i := range m.Nodes[4].Host.Paths {
		m.Nodes[4].Host.Paths[i].Sends, m.Nodes[4].Host.Paths[i].Carries = limit, limit
	}
}

func TestTheOddNodeIsNamedOnce(t *testing.T) {
	steady := Expected{PodMTU: 1400, PodRouteMTU: 1400, Overhead: 100}
	migrating := Expected{PodMTU: 1400, PodRouteMTU: 1300, Overhead: 100, Changing: true}
	for name, tc := range map[string]struct {
		expected Expected
		nodes    int
		spoil    func(Measurement)
		want     string
		hostMTU  int
	}{
		"all well":                    {steady, 5, func(Measurement) {}, "", 1500},
		"a single node has no tunnel": {steady, 1, func(m Measurement) { resize(m, hostLayer, 0, 1400, 1400) }, "", 1400},
		"a single node whose pods outgrow it": {Expected{PodMTU: 8900, PodRouteMTU: 8900, Overhead: 100}, 1,
			func(m Measurement) { resize(m, podLayer, 0, 8900, 8900) }, "blocker HostTooSmall a", 1500},
		"a narrow port": {steady, 5, func(m Measurement) { limit(m, hostLayer, 1400, "e"); limit(m, podLayer, 1342, "e") },
			"blocker PathTooSmall e", 1400},
		"a narrow port on a target": {steady, 5, func(m Measurement) { limit(m, hostLayer, 1400, "b"); limit(m, podLayer, 1342, "b") },
			"blocker PathTooSmall b", 1400},
		"two narrow targets":     {steady, 5, func(m Measurement) { limit(m, hostLayer, 1400, "a", "b") }, "blocker PathTooSmall a b", 1400},
		"a narrow fabric":        {steady, 4, func(m Measurement) { limit(m, hostLayer, 1400, "a", "b", "c") }, "blocker PathTooSmall a b c d", 1400},
		"one of two cannot tell": {steady, 2, func(m Measurement) { limit(m, hostLayer, 1400, "a") }, "blocker PathTooSmall a b", 1400},
		"one narrow path":        {steady, 5, func(m Measurement) { limit(m, hostLayer, 1499, "da", "ea") }, "blocker PathTooSmall d e", 1499},
		"the tunnel alone":       {steady, 5, func(m Measurement) { limit(m, podLayer, 1354, "d") }, "blocker PathTooSmall d", 1500},
		"ping is filtered":       {steady, 5, func(m Measurement) { limit(m, hostLayer, 0, "d") }, "blocker NoReply d", 0},
		"a small interface":      {steady, 5, func(m Measurement) { resize(m, hostLayer, 0, 1499, 1499) }, "blocker HostTooSmall a", 1499},
		"a capped route":         {steady, 5, func(m Measurement) { resize(m, hostLayer, 3, 1500, 1450) }, "blocker HostTooSmall d", 1450},
		"a large interface":      {steady, 5, func(m Measurement) { resize(m, hostLayer, 4, 9000, 9000) }, "warning HostMTUDiffers e", 1500},
		"a stale pod MTU":        {steady, 5, func(m Measurement) { resize(m, podLayer, 1, 1300, 1300) }, "blocker PodMTUDiffers b", 1500},
		"no room for IPsec":      {Expected{PodMTU: 1400, PodRouteMTU: 1400, Overhead: 146}, 2, func(Measurement) {}, "blocker HostTooSmall a b", 1500},
		"a router's limit fits":  {Expected{PodMTU: 1400, PodRouteMTU: 1400, Overhead: 50}, 5, func(m Measurement) { route(m, 1450) }, "", 1450},
		"a router's limit":       {steady, 5, func(m Measurement) { route(m, 1450) }, "blocker PathTooSmall e", 1450},
		"old beside prepared":    {migrating, 3, func(m Measurement) { resize(m, podLayer, 0, 1400, 1300) }, "warning PodMTUDiffers b c", 1500},
		"old beside new": {migrating, 3, func(m Measurement) { resize(m, podLayer, 0, 1300, 1300) },
			"blocker PodsIncompatible a, warning PodMTUDiffers a, warning PodMTUDiffers b c", 1500},
		"a plugin with no figure": {Expected{}, 4, func(m Measurement) { resize(m, podLayer, 3, 1450, 1450) }, "blocker PodsIncompatible d", 1500},
		"a silent target":         {steady, 4, func(m Measurement) { m.Nodes[0] = Node{Name: "a", Error: "silent"} }, "blocker NoAnswer a", 0},
		"silence everywhere":      {steady, 1, func(m Measurement) { m.Nodes[0] = Node{Name: "a", Error: "silent"} }, "blocker NoAnswer a", 0},
	} {
		m := sound(tc.nodes)
		tc.spoil(m)
		report := Judge(tc.expected, m)
		var got []string
		for _, f := range report.Findings {
			got = append(got, fmt.Sprint(f.Severity, " ", f.Cause, " ", strings.Join(f.Nodes, " ")))
		}
		if strings.Join(got, ", ") != tc.want || report.HostMTU != tc.hostMTU || report.OK == strings.HasPrefix(tc.want, "blocker") {
			t.Errorf("%s: got %q, host MTU %d, ok %t; want %q and %d", name, got, report.HostMTU, report.OK, tc.want, tc.hostMTU)
		}
	}
}

func TestOneNodeOfSeveralNeedsRoomForTheTunnel(t *testing.T) {
	m := sound(1)
	m.Partial = true
	resize(m, hostLayer, 0, 1400, 1400)
	report := Judge(Expected{PodMTU: 1400, PodRouteMTU: 1400, Overhead: 100}, m)
	if len(report.Findings) != 1 || report.Findings[0].Cause != hostTooSmall {
		t.Errorf("got %v", report.Findings)
	}
}

func TestOnlyAWholeReportIsAMeasurement(t *testing.T) {
	peers := map[string]string{"fd00::1": "a"}
	got, err := parse(nodetask.ReadReport("interface br-ex 9000 1500\npath fd00::1 1500 1404\n").Lines, peers)
	want := &Endpoint{Interface: "br-ex", MTU: 9000, RouteMTU: 1500, Paths: []Path{{To: "a", Sends: 1500, Carries: 1404}}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
	for _, text := range []string{
		"", "hello", "interface br-ex 1500 1500", "path fd00::1 1500 1500",
		"interface br-ex 1500 1500\npath fd00::1 1500", "interface br-ex 1500 1500\npath fd00::2 1500 1500",
	} {
		if got, err := parse(nodetask.ReadReport(text).Lines, peers); err == nil {
			t.Errorf("%q was read as %+v", text, got)
		}
	}
}
