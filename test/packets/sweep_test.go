//go:build packets && linux

package packets_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cnoctl/cnoctl/internal/checks/podagent"
	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
	"github.com/cnoctl/cnoctl/test/lab/scenario"
)

const allRoutes = "route show table all"

func TestTheLiveAgentRaisesAndLowersANode(t *testing.T) {
	inBothFamilies(t, func(l scenario.Lab, t *testing.T) {
		n := startNode(t, l, 1300)
		expect := func(when string, want [3]int, ends ...*scenario.Plugged) {
			t.Helper()
			for _, end := range ends {
				h.Equal(t, fmt.Sprintf("%s, the sizes of %s", when, end.Address), n.sizes(end.Endpoint), want)
			}
		}
		report := func(pods, changed int, plugin, routable uint32) podagent.Report {
			return podagent.Report{Pods: pods, Changed: changed, PluginMTU: plugin, RoutableMTU: routable}
		}
		h.Equal(t, "capping", n.reach(1300, 0), report(1, 2, 1300, 1300))

		n.restartPlugin(lab.Migrating(1300, 1400))
		young := n.addPod()
		expect("before a sweep", [3]int{1400, 1400, 1300}, young)
		h.Equal(t, "raising", n.reach(1300, 1400), report(2, 2, 1400, 1300))
		expect("raised", [3]int{1400, 1300, 1300}, n.Pod, young, n.Host)

		n.restartPlugin(lab.Steady(1400))
		h.Equal(t, "keeping the caps", n.reach(1300, 1400), report(2, 0, 1400, 1400))
		h.Equal(t, "lifting", n.reach(0, 1400), report(2, 3, 1400, 1400))
		n.expectSteady(1400, n.Pod, young)

		h.Equal(t, "capping for a fall", n.reach(1300, 0), report(2, 3, 1400, 1400))
		expect("capped", [3]int{1400, 1300, 1300}, n.Pod, young)
		n.restartPlugin(lab.Steady(1300))
		h.Equal(t, "lowering", n.reach(1300, 1300), report(2, 2, 1300, 1300))
		n.reach(0, 1300)
		n.expectSteady(1300, n.Pod, young)
	})
}

func TestTheLiveAgentCapsEveryRouteAndLeavesItAsItWas(t *testing.T) {
	n := startNode(t, live(scenario.IPv4), 1400)
	n.ip(n.Pod.Namespace, `link set eth0 down
		link set eth0 name renamed up
		link add eth0 type veth peer name other
		link set other up
		link set eth0 up
		address add 192.0.2.1/24 dev eth0
		address add fd00::2/64 dev renamed nodad
		route add default via %[1]s
		route add default via fd00::1
		route add 198.51.100.0/24 via 203.0.113.1 dev renamed onlink metric 7 advmss 1000
		route add 198.51.100.0/24 via %[1]s table 100 proto static
		route add 203.0.113.0/25 nexthop via %[1]s weight 2 nexthop via 192.0.2.2
		route add fd05::/64 nexthop via fd00::1 nexthop via fd00::3
		route add 203.0.113.128/25 via %[1]s mtu 1000
		route add fd06::/64 via fd00::1 expires 100000
		route add blackhole 198.18.0.0/15`, n.Gateway())
	routes := func() []string {
		// The kernel adds the local routes of link-local addresses in its own time.
		listing := regexp.MustCompile(`expires \d+`).ReplaceAllString(n.ip(n.Pod.Namespace, allRoutes), "expires ")
		return slices.DeleteFunc(strings.Split(listing, "\n"), func(line string) bool {
			return line == "" || strings.HasPrefix(line, "local ")
		})
	}
	h.Poll(func() bool { return strings.Count(n.ip(n.Pod.Namespace, allRoutes), "fe80::/64") == 3 })
	before := routes()
	n.reach(1300, 0)
	capped := routes()
	h.Equal(t, "the number of routes", len(capped), len(before))
	for _, route := range capped {
		// Only the first of the link-local and of the multicast routes can be changed, whichever that is.
		eitherWay := strings.Contains(route, "fe80::/64 dev renamed") || strings.Contains(route, "ff00::/8 dev renamed")
		want := strings.Contains(route, "dev renamed") && !strings.Contains(route, "mtu 1000")
		if strings.Contains(route, " 1300") != want && !eitherWay {
			t.Errorf("want a cap to be %t on: %s", want, route)
		}
	}
	n.reach(0, 0)
	h.Equal(t, "the routes afterwards", routes(), before)
}

func TestTheLiveAgentOnlyReadsTheHostsGatewayRoutes(t *testing.T) {
	n := startNode(t, live(scenario.IPv4), 1400)
	n.ip(n.Host.Namespace, `route add 172.30.0.0/16 via %[1]s table 7
		route add 192.0.2.0/24 via %[1]s proto static mtu 1000
		route add 198.51.100.0/24 via %[1]s`, n.Gateway())
	routes := func() string { return n.ip(n.Host.Namespace, "route show table all via %s", n.Gateway()) }
	for setting, want := range map[string][]any{
		"":         {uint32(1400), false},
		"mtu 1300": {uint32(1300), false},
		"mtu 1400": {uint32(1400), true},
	} {
		n.ip(n.Host.Namespace, "route replace %s via %s %s", n.Family.ClusterNetwork(), n.Gateway(), setting)
		before := routes()
		for _, routeCap := range []uint32{1400, 1300, 0} {
			report := n.sweep(podagent.Stage{Cap: routeCap})
			h.Equal(t, "routable, and at the MTU, with "+setting, []any{report.RoutableMTU, report.RoutableAtMTU}, want)
			h.Equal(t, "the routes", routes(), before)
		}
	}
}

func TestTheLiveAgentTouchesOnlyFinishedPodsOfTheDefaultNetwork(t *testing.T) {
	n := startNode(t, live(scenario.IPv4), 1400)
	halfMade, secondary, gone := n.addPod(), n.addPod(), n.addPod()
	n.vsctl("del-port %s", halfMade.Cable.Port)
	n.vsctl("set Interface %s external_ids:k8s.ovn.org/nad=shop/flat", secondary.Cable.Port)
	h.Must(t, gone.Cable.Cut())
	h.Equal(t, "pods", n.reach(1300, 1300).Pods, 1)
	h.Equal(t, "the pod", n.sizes(n.Pod.Endpoint), [3]int{1300, 1300, 1300})
	for _, pod := range []*scenario.Plugged{halfMade, secondary} {
		pod.ExpectSteady(t, pod.Cable.Port, "eth0", 1400)
		n.Host.ExpectSteady(t, "the host", pod.Cable.Port, 1400)
	}
}

func TestTheLiveAgentFollowsAnMTURequest(t *testing.T) {
	n := startNode(t, live(scenario.IPv4), 1400)
	without := n.addPod()
	n.vsctl("set Interface %s mtu_request=1400", n.Pod.Cable.Port)
	n.reach(1300, 1300)
	n.vsctl("--timeout=1 wait-until Interface %s mtu_request=1300 -- wait-until Interface %s mtu_request=[]", n.Pod.Cable.Port, without.Cable.Port)
}

func TestTheLiveAgentNamesWhatItCannotChange(t *testing.T) {
	n := startNode(t, live(scenario.IPv4), 1400)
	hidden, twoRoutes := n.addPod(), n.addPod()
	h.Must(t, unix.Unmount(n.overlay.namespaceFile(n.Node, hidden), unix.MNT_DETACH))
	n.ip(twoRoutes.Namespace, "route append default via %s", n.ManagementAddress())
	wrong := n.sweep(podagent.Stage{Cap: 1300}).Wrong
	slices.Sort(wrong)
	h.Equal(t, "what is wrong", wrong, []string{
		"shop/pod2 is not joined by a veth to a namespace in /run/netns",
		"shop/pod3 has a second route to 0.0.0.0/0 with the same metric, which cannot be capped",
	})
	// No veth takes this MTU.
	h.Contains(t, strings.Join(n.sweep(podagent.Stage{Cap: 1300, Link: 70000}).Wrong, "\n"), "shop/pod1 has a link of MTU 1400")
}

func TestTheLiveAgentsReportFitsATerminationMessage(t *testing.T) {
	n := startNode(t, live(scenario.IPv4), 1400)
	const ports = 20
	for i := range ports {
		port := fmt.Sprint("function", i)
		n.ip(n.Host.Namespace, "link add %s type bridge", port)
		h.Must(t, n.overlay.addPort(n.Node, port, "external_ids:iface-id=shop_"+strings.Repeat("x", 253)))
	}
	wrong := n.sweep(podagent.Stage{Cap: 1300}).Wrong
	named := len(wrong) - 1
	h.Equal(t, "the last entry", wrong[named], fmt.Sprintf("%d more pods are not in the stage's state", ports-named))
}

func TestTheLiveAgentRefusesAnEarlierOrMalformedStage(t *testing.T) {
	n := startNode(t, live(scenario.IPv4), 1400)
	n.sweep(podagent.Stage{ID: "b"})
	h.Equal(t, "an earlier stage", n.sweep(podagent.Stage{ID: "a", Cap: 1300, Link: 1300}),
		podagent.Report{Wrong: []string{"node has already been swept for the later stage b"}})
	for _, stage := range []podagent.Stage{{Cap: 1300}, {ID: "c d", Cap: 1300}, {ID: "c", Cap: 1}, {ID: "c", Link: 100000}} {
		_, err := n.trySweep(stage)
		h.Contains(t, fmt.Sprint(err), "do not describe a stage")
	}
	n.expectSteady(1400, n.Pod)
}

func TestTheLiveAgentSweepsWhilePodsComeAndGo(t *testing.T) {
	n := startNode(t, live(scenario.IPv4), 1400)
	var pods []*scenario.Plugged
	for range 10 {
		pods = append(pods, n.addPod())
	}
	stop := make(chan struct{})
	var churning sync.WaitGroup
	defer churning.Wait()
	defer close(stop)
	churning.Go(func() {
		made := 0
		lab.Repeat(0, stop, func() bool {
			pod, err := n.rack.AddPod(n.Node, n.Plugin)
			if err == nil {
				err, pods = n.rack.RemovePod(n.Node, pods[0]), append(pods[1:], pod)
			}
			if made++; err != nil {
				t.Error(err)
			}
			return err == nil && made < 200
		})
	})
	for i := range uint32(10) {
		h.Equal(t, "what is wrong", n.sweep(podagent.Stage{Cap: 1300, Link: 1300 + i}).Wrong, nil)
	}
}

func TestTheLiveAgentFindsAPodThatAListingSkips(t *testing.T) {
	n := startNode(t, live(scenario.IPv4), 1400)
	ip, err := exec.LookPath("ip")
	h.Must(t, err)
	dir := t.TempDir()
	skipping := fmt.Sprintf(`#!/bin/bash
[[ $* == '-o link show' ]] || exec %[1]s "$@"
%[1]s "$@" | grep -v -e %s@ -e %s@
`, ip, n.Pod.Cable.Port, managementPort)
	h.Must(t, os.WriteFile(filepath.Join(dir, "ip"), []byte(skipping), 0o755))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	h.Equal(t, "the report", n.reach(1300, 1300), podagent.Report{Pods: 1, Changed: 2, PluginMTU: 1400, RoutableMTU: 1400})
}

// BenchmarkSweep has each sweep change every route and link of a full node with both families.
func BenchmarkSweep(b *testing.B) {
	const pods = 250
	n := startNode(b, live(scenario.IPv4), 1400)
	for i := 1; i < pods; i++ {
		n.ip(n.addPod().Namespace, `address add fd01::%[2]d/64 dev eth0 nodad
			route add 172.30.0.0/16 via %[1]s
			route add 100.64.0.0/16 via %[1]s
			route add default via fd01::ffff
			route add fd01::/48 via fd01::ffff
			route add fd02::/112 via fd01::ffff
			route add fd98::/64 via fd01::ffff`, n.Gateway(), i)
	}
	stage := podagent.Stage{Cap: 1350, Link: 1400}
	for b.Loop() {
		stage.Cap, stage.Link = stage.Cap-1, stage.Link-1
		report := n.sweep(stage)
		h.Equal(b, "pods, changed, wrong", []int{report.Pods, report.Changed, len(report.Wrong)}, []int{pods, pods + 1, 0})
	}
	b.ReportMetric(n.busy.Seconds()/float64(b.N), "cpu-s/sweep")
	began := time.Now()
	h.Equal(b, "changed by a repeated sweep", n.sweep(stage).Changed, 0)
	b.ReportMetric(time.Since(began).Seconds(), "s/repeat")
	b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/sweep")
}
