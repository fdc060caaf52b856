package ipseccheck

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask/nodetasktest"
)

func TestEachWayOfNotBeingEncryptedIsAFinding(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, tc := range map[string]struct {
		spoil func(*State)
		want  string
	}{
		"all well":       {func(*State) {}, ""},
		"a single node":  {func(s *State) { s.Up, s.Expected, s.Sent, s.Received = 0, 0, 0, 0 }, ""},
		"one short":      {func(s *State) { s.Up = 3 }, "blocker AssociationsMissing"},
		"off":            {func(s *State) { s.Up, s.Sent, s.Unprotected = 0, 0, 2 }, "blocker AssociationsMissing, blocker ClearGeneve"},
		"nothing sent":   {func(s *State) { s.Sent = 0 }, "blocker NoESPTraffic"},
		"ESP filtered":   {func(s *State) { s.Received = 0 }, "blocker NoESPTraffic"},
		"one peer mute":  {func(s *State) { s.Unanswered = []string{"b"} }, "blocker NoESPTraffic"},
		"a clear packet": {func(s *State) { s.Clear = new(1) }, "blocker ClearGeneve"},
		"no capture":     {func(s *State) { s.Clear = nil }, "warning NotCaptured"},
		"no certificate": {func(s *State) { s.CertificateExpires = time.Time{} }, "blocker NoCertificate"},
		"expired":        {func(s *State) { s.CertificateExpires = now }, "blocker CertificateExpired"},
		"expiring":       {func(s *State) { s.CertificateExpires = now.AddDate(0, 5, 0) }, "warning CertificateExpiring"},
	} {
		state := &State{Up: 4, Expected: 4, Sent: 1, Received: 1, Clear: new(0), CertificateExpires: now.AddDate(1, 0, 0)}
		tc.spoil(state)
		report := Judge(Measurement{Nodes: []Node{{Name: "a", State: state}}}, now)
		var got []string
		for _, f := range report.Findings {
			got = append(got, fmt.Sprint(f.Severity, " ", f.Cause))
		}
		if strings.Join(got, ", ") != tc.want || report.OK == strings.HasPrefix(tc.want, "blocker") {
			t.Errorf("%s: got %q, ok %t", name, got, report.OK)
		}
	}
}

func TestEveryOtherTunnelEndIsExpected(t *testing.T) {
	c := nodetasktest.New(t, 6, func(i int, node *corev1.Node) {
		switch i {
		case 1:
			node.Annotations = map[string]string{
				"k8s.ovn.org/node-encap-ips": `["fd00:0::1"]`, "k8s.ovn.org/node-subnets": `{"default":["10.128.2.0/23"]}`,
			}
		case 2:
			node.Status.Conditions = nil
		case 3:
			node.Labels[dpuHostLabel] = ""
		case 4:
			node.Labels[corev1.LabelOSStable] = "windows"
		}
	})
	var asked string
	c.Kubelet = func(pod *corev1.Pod) {
		report := "associations 4 6\nmissing 10.0.0.2\nunprotected 0\nesp 1 1\nclear 0\ncertificate 4000000000\n"
		switch pod.Spec.NodeName {
		case "n000":
			asked = nodetasktest.Env(pod, "PEERS") + ", " + nodetasktest.Env(pod, "NUDGE")
		case "n005":
			report = "associations 6 6\n"
		}
		nodetasktest.Report(pod, report)
	}
	run := Survey{Options: c.Options(nodetask.Check)}.Start(c)
	if err := c.Finish(run); err != nil || asked != "10.0.0.2 10.0.0.5 fd00::1, 10.128.2.2" {
		t.Fatalf("%v: n000 was asked of %s", err, asked)
	}
	var got []string
	for _, f := range Judge(run.Measurement(), c.Time).Findings {
		got = append(got, fmt.Sprint(f.Cause, f.Nodes))
	}
	if want := "[AssociationsMissing[n000 n001] NoAnswer[n002 n005] WindowsNodes[n004]]"; fmt.Sprint(got) != want {
		t.Errorf("got %s", got)
	}
}
