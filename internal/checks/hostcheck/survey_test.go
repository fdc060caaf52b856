package hostcheck

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask/nodetasktest"
)

// survey has packets of 9000 bytes sent over a network that carries what it is told, from a node to an address.
func survey(t *testing.T, c *nodetasktest.Cluster, host func(node string) string, carries func(from, to string) int) Measurement {
	c.Kubelet = func(pod *corev1.Pod) {
		report := host(pod.Spec.NodeName)
		for peer := range strings.FieldsSeq(nodetasktest.Env(pod, "PEERS")) {
			report += fmt.Sprintf("path %s %d\n", peer, carries(pod.Spec.NodeName, peer))
		}
		nodetasktest.Report(pod, report)
	}
	run := Survey{Options: c.Options(nodetask.Workflow), ProbeSize: 9000}.Start(c)
	if err := c.Finish(run); err != nil {
		t.Fatal(err)
	}
	return run.Measurement()
}

func TestPodsOfFiveSecondsRead120NodesInUnderTwoMinutesAndLikeOnesAreGrouped(t *testing.T) {
	c := nodetasktest.New(t, 120, nil)
	c.Delay = 5 * time.Second
	began := c.Time
	m := survey(t, c, func(node string) string {
		if node < "n003" {
			return vlanOnBond
		}
		return strings.Replace(plainNIC, "driver=", "mac="+node+" driver=", 1) + "others nic-" + node + "\n"
	}, func(string, string) int { return 9000 })
	took := c.Time.Sub(began)
	t.Logf("%d pods, %d at once, in %s of the cluster's clock", c.Made, c.Most, took)
	if c.Made != 120 || c.Most != nodetask.PodsAtOnce || took >= 2*time.Minute {
		t.Fail()
	}
	report := Judge(m, Want{Now: 9000, Paths: 9000})
	var groups []string
	for _, group := range report.Groups {
		groups = append(groups, fmt.Sprint(len(group.Nodes), group.Host.Uplinks))
	}
	// Neither kind of host would keep the MTU, which only warns, since that was not asked.
	if got := fmt.Sprint(report.OK, report.HostMTU, groups, len(report.Findings)); got != "true 9000 [117 [eth0] 3 [bond0.10]] 2" {
		t.Errorf("got %s: %s", got, messages(report.Findings))
	}
	if got := messages(CanTake(m, 9217)); !strings.Contains(got, "eno2 takes at most MTU 9216") || len(CanTake(m, 9216)) > 0 {
		t.Errorf("of the drivers' maximum: %q", got)
	}
}

func TestANarrowPortIsFoundInEitherDirection(t *testing.T) {
	for name, tc := range map[string]struct {
		narrow func(from, to string) bool
		to     int
		want   string
	}{
		"none":      {func(string, string) bool { return false }, 0, ""},
		"both ways": {func(from, to string) bool { return from == "n004" || to == "10.0.0.4" }, 1500, "node n004: every path from the host carries at most 1500 bytes of the 9000 needed"},
		"inward":    {func(_, to string) bool { return to == "10.0.0.4" }, 1500, "node n004: every path to the host carries at most 1500 bytes of the 9000 needed"},
		"one path":  {func(from, to string) bool { return from == "n001" && to == "10.0.0.2" }, 8999, "node n001: the path to n002 carries at most 8999 bytes of the 9000 needed"},
		"no ping":   {func(from, _ string) bool { return from == "n000" }, 0, "node n000: every path from the host loses even a small ping"},
	} {
		m := survey(t, nodetasktest.New(t, 9, nil), func(string) string { return plainNIC }, func(from, to string) int {
			if tc.narrow(from, to) {
				return tc.to
			}
			return 9000
		})
		if got := messages(PathsCarry(m, 9000)); got != tc.want {
			t.Errorf("%s: got %q", name, got)
		}
		if findings := PathsCarry(m, 9001); len(findings) != 1 || findings[0].Cause != NotProbed {
			t.Errorf("%s: a size that was not tried gave %q", name, messages(findings))
		}
	}
}

func TestEveryJudgeFailsOnANodeThatWasNotRead(t *testing.T) {
	c := nodetasktest.New(t, 3, func(i int, node *corev1.Node) {
		if i == 1 {
			node.Status.Conditions = nil
		}
	})
	m := survey(t, c, func(string) string { return strings.ReplaceAll(plainNIC, "1500", "9000") }, func(string, string) int { return 9000 })
	for _, judge := range []func(Measurement, int) []nodetask.Finding{HasMTU, CanTake, WillLast, PathsCarry} {
		if got := messages(nodetask.Blockers(judge(m, 9000))); got != "node n001: not measured; on n001, the kubelet is not Ready" {
			t.Errorf("got %q", got)
		}
	}
	if m.SmallestMTU() != 0 {
		t.Errorf("claimed that every host has %d", m.SmallestMTU())
	}
}

func TestTheSmallestDeviceIsNamed(t *testing.T) {
	host := hostOf(t, vlanOnBond, "eno2 kind=ethernet mtu=9000", "eno2 kind=ethernet mtu=1500")
	if got := messages(HasMTU(alone(host), 1501)); got != "node a: eno2 has MTU 1500, but 1501 is needed" {
		t.Errorf("got %q", got)
	}
}

func TestTheScriptSurvivesTheKubeletAndShellcheck(t *testing.T) {
	nodetasktest.CheckScript(t, "hosts.sh", script)
}
