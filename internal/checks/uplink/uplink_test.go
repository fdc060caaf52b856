package uplink

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/cnoctl/cnoctl/internal/checks/hostcheck"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/migrations"
)

// surveyed is a host at MTU 1500 with this uplink. Its name gives its kind, and a bond has the ports p1 and p2.
func surveyed(uplink string, others ...string) Host {
	host := &hostcheck.Host{Bridge: hostcheck.ConfigureOVS, Uplinks: []string{uplink}, Others: append([]string{}, others...)}
	host.Devices = []hostcheck.Device{{Name: "br-ex", Kind: hostcheck.OVS, MTU: 1500, Lower: host.Uplinks}}
	for queue := []string{uplink}; len(queue) > 0; queue = queue[1:] {
		name := queue[0]
		d := hostcheck.Device{Name: name, Kind: hostcheck.Ethernet, MTU: 1500, Profile: &hostcheck.Profile{Name: name, Store: hostcheck.OnDisk}}
		if dot := strings.LastIndex(name, "."); dot > 0 {
			d.Kind, d.Lower = hostcheck.VLAN, []string{name[:dot]}
		} else if strings.HasPrefix(name, "bond") {
			d.Kind, d.Lower = hostcheck.Bond, []string{"p1", "p2"}
		}
		host.Devices, queue = append(host.Devices, d), append(queue, d.Lower...)
	}
	return Host{Host: host, ProfilesKnown: true}
}

// cluster puts each node in the pool that its name begins with. A node with the zero Host is unknown.
func cluster(hosts map[string]Host, tweaks ...func(*Facts)) Facts {
	f := Facts{Hosts: map[string]Host{}, Pools: []mco.HostPool{
		{Name: "infra", Roles: []string{"infra", worker}}, {Name: master, Roles: []string{master}}, {Name: worker, Roles: []string{worker}},
	}}
	for _, name := range slices.Sorted(maps.Keys(hosts)) {
		pool := &f.Pools[slices.IndexFunc(f.Pools, func(p mco.HostPool) bool { return strings.HasPrefix(name, p.Name) })]
		pool.Nodes = append(pool.Nodes, mco.HostNode{Name: name, Labels: labels.Set{"pool": pool.Name}})
		if hosts[name].Host != nil {
			f.Hosts[name] = hosts[name]
		}
	}
	for _, tweak := range tweaks {
		tweak(&f)
	}
	return f
}

func alike(uplink string, tweaks ...func(*Facts)) Facts {
	return cluster(map[string]Host{"master-0": surveyed(uplink), "worker-0": surveyed(uplink)}, tweaks...)
}

func unknown(tweaks ...func(*Facts)) Facts {
	return cluster(map[string]Host{"master-0": {}, "worker-0": {}}, tweaks...)
}

func onDevice(name string, change func(*hostcheck.Device)) func(*Facts) {
	return func(f *Facts) {
		for _, host := range f.Hosts {
			change(host.Device(name))
		}
	}
}

func profileMTU(name string, mtu int) func(*Facts) {
	return onDevice(name, func(d *hostcheck.Device) { d.Profile.MTU, d.MTU = mtu, mtu })
}

func platform(p configv1.PlatformType) func(*Facts) { return func(f *Facts) { f.Platform = p } }

func policy(device string, nodes labels.Set) func(*Facts) {
	return func(f *Facts) {
		f.Policies = []Policy{{Name: "links", Nodes: nodes, MTUs: []PolicyMTU{{device, 1500}}}}
	}
}

func foreignDefault(file string) func(*Facts) {
	return func(f *Facts) {
		for _, host := range f.Hosts {
			host.Defaults = []hostcheck.Default{{File: "/etc/NetworkManager/conf.d/" + file, Section: "connection-all", MTU: 1500}}
		}
	}
}

func asking(mtu uint32, flags string) Request {
	request := Request{MTU: mtu}
	for flag := range strings.FieldsSeq(flags) {
		request.Choices = append(request.Choices, ParseChoice(flag))
	}
	return request
}

// outline gives a decision's devices, or else its obstacles.
func outline(d Decision) string {
	if len(d.Obstacles) > 0 {
		return strings.Join(d.Obstacles, "\n")
	}
	return fmt.Sprint(d.Devices)
}

func TestEveryDeviceFromTheUplinkDownIsCovered(t *testing.T) {
	both := func(devices string) string { return fmt.Sprintf("map[master:[%s] worker:[%[1]s]]", devices) }
	raisedByUs := func(f *Facts) {
		devices := []migrations.Uplink{{Interface: "bond0", MTU: 9000}, {Interface: "bond0.10", MTU: 9000}}
		f.Earlier = migrations.HostDevices{master: devices, worker: devices}
	}
	for name, c := range map[string]struct {
		request Request
		facts   Facts
		want    string
	}{
		"a NIC":                   {asking(9000, "auto"), alike("eno1"), both("{eno1 9000}")},
		"a bond, not its ports":   {asking(9000, "auto"), alike("bond0"), both("{bond0 9000}")},
		"a VLAN on a bond":        {asking(9000, "auto"), alike("bond0.10"), both("{bond0 9000} {bond0.10 9000}")},
		"only the VLAN named":     {asking(9000, "bond0.10"), alike("bond0.10"), both("{bond0 9000} {bond0.10 9000}")},
		"only the parent named":   {asking(9000, "bond0"), alike("bond0.10"), both("{bond0 9000} {bond0.10 9000}")},
		"stacked VLANs":           {asking(9000, "auto"), alike("e.1.2"), both("{e 9000} {e.1 9000} {e.1.2 9000}")},
		"a parent large enough":   {asking(9000, "auto"), alike("bond0.10", profileMTU("bond0", 9216)), both("{bond0.10 9000}")},
		"a parent is not lowered": {asking(1500, "auto"), alike("bond0.10", raisedByUs), both("{bond0 9000} {bond0.10 1500}")},
		"ports with a default": {asking(9000, "auto"), alike("bond0", foreignDefault("10-all.conf")),
			both("{bond0 9000} {p1 9000} {p2 9000}")},
		"names taken on trust":      {asking(9000, "bond0.10 bond0"), unknown(), both("{bond0 9000} {bond0.10 9000}")},
		"names by pool":             {asking(9000, "ens3 master=eno1"), unknown(), "map[master:[{eno1 9000}] worker:[{ens3 9000}]]"},
		"a single node":             {asking(9000, "auto"), cluster(map[string]Host{"master-0": surveyed("eno1")}), both("{eno1 9000}")},
		"another pool's policy":     {asking(9000, "auto"), alike("eno1", policy("eno1", labels.Set{"pool": "infra"})), both("{eno1 9000}")},
		"another device's policy":   {asking(9000, "auto"), alike("eno1", policy("eno2", nil)), both("{eno1 9000}")},
		"the most that AWS allows":  {asking(9001, "auto"), alike("ens5", platform(configv1.AWSPlatformType)), both("{ens5 9001}")},
		"a profile changed by hand": {asking(9000, ""), alike("eno1", profileMTU("eno1", 1500)), "map[]"},
		"a custom pool like the workers": {asking(9000, "auto"),
			cluster(map[string]Host{"master-0": surveyed("e"), "worker-0": surveyed("e"), "infra-0": surveyed("e")}), both("{e 9000}")},
		"a custom pool of its own kind": {asking(9000, "auto"),
			cluster(map[string]Host{"master-0": surveyed("e"), "worker-0": surveyed("e", "f"), "infra-0": surveyed("f")}),
			"map[infra:[{f 9000}] master:[{e 9000}] worker:[{e 9000}]]"},
		"no plain worker": {asking(9000, "auto"), cluster(map[string]Host{"master-0": surveyed("e"), "infra-0": surveyed("f", "e")}),
			"map[master:[{e 9000}] worker:[{f 9000}]]"},
		"nodes that differ": {asking(9000, "auto"),
			cluster(map[string]Host{"master-0": surveyed("e", "f"), "worker-0": surveyed("e"), "worker-1": surveyed("f")}),
			"map[master:[{e 9000}] worker:[{e 9000} {f 9000}]]"},
	} {
		if got := outline(Decide(c.request, c.facts)); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, c.want)
		}
	}
}

func TestWhatWouldDefeatTheChangeIsRefusedWithTheWayThatWorks(t *testing.T) {
	bridge := func(b hostcheck.Bridge) func(*Facts) { return func(f *Facts) { f.Hosts["worker-0"].Bridge = b } }
	nmstateFile := func(f *Facts) { f.Pools[2].NMStateFile = "/etc/nmstate/openshift/cluster.yml" }
	lease := onDevice("br-ex", func(d *hostcheck.Device) { d.LeaseMTU = 1460 })
	smallPort := onDevice("p2", func(d *hostcheck.Device) { d.MaxMTU = 4000 })
	unmanaged := onDevice("bond0", func(d *hostcheck.Device) { d.Profile = nil })
	for name, c := range map[string]struct {
		request    Request
		facts      Facts
		fault, way string
	}{
		"a mistyped name":     {asking(9000, "bnod0"), alike("bond0"), "bnod0 is not under br-ex", "--interface auto"},
		"one of two mistyped": {asking(9000, "bnod0 bond0"), alike("bond0"), "bnod0 is not under br-ex", "--interface auto"},
		"a name that one node lacks": {asking(9000, "e"), cluster(map[string]Host{"master-0": surveyed("e"), "worker-0": surveyed("f")}),
			"node worker-0: e is not", "POOL=NAME"},
		"the bridge":             {asking(9000, "br-ex"), alike("e"), "br-ex takes its MTU", "give auto in its place"},
		"loopback":               {asking(9000, "worker=lo e"), unknown(), "lo is not under", "give auto in its place"},
		"no name":                {asking(9000, "worker= e"), unknown(), "no interface name", ""},
		"no pool":                {asking(9000, "=e"), unknown(), "no interface name", ""},
		"an unknown pool":        {asking(9000, "e wroker=f"), unknown(), `no pool "wroker"`, "infra, master, worker"},
		"a pool left out":        {asking(9000, "worker=e"), unknown(), "nothing for pool master", "master=NAME"},
		"auto and a name":        {asking(9000, "auto e"), alike("e"), "both auto and a name", "one or the other"},
		"auto with no facts":     {asking(9000, "auto"), unknown(), "neither a probe pod", "worker=NAME"},
		"a VLAN alone":           {asking(9000, "bond0.10"), unknown(), "looks like a VLAN", "--interface bond0"},
		"a VLAN of another name": {asking(9000, "vlan10"), unknown(), "looks like a VLAN", "name the parent"},
		"the uplink's profile":   {asking(9000, "auto"), alike("e", profileMTU("e", 1500)), "from profile e", "802-3-ethernet.mtu to 9000"},
		"a parent's profile":     {asking(9000, "auto"), alike("e.1", profileMTU("e", 1500)), "from profile e", "leave out --interface"},
		"a port's profile":       {asking(9000, "auto"), alike("bond0", profileMTU("p1", 1500)), "from profile p1", "leave out --interface"},
		"an unmanaged parent":    {asking(9000, "auto"), alike("bond0.10", unmanaged), "bond0 will boot with MTU 1500", "in its profile"},
		"a default read later":   {asking(9000, "auto"), alike("e", foreignDefault("zz.conf")), "zz.conf", "ethernet.mtu=9000"},
		"a port's maximum":       {asking(9000, ""), alike("bond0", smallPort), "p2 takes at most MTU 4000", "smaller MTU"},
		"NMState's file":         {asking(9000, ""), unknown(nmstateFile), "cluster.yml", "through NMState"},
		"NMState's bridge":       {asking(1400, "auto"), alike("e", bridge(hostcheck.NMState)), "NMState built", "the pods first for a fall"},
		"someone's bridge":       {asking(9000, "e"), alike("e", bridge(hostcheck.OtherBridge)), "did not build", "whatever built it"},
		"the uplink's policy":    {asking(9000, ""), alike("e", policy("e", nil)), "Policy links keeps e", "through that policy"},
		"a named one's policy":   {asking(9000, "e"), unknown(policy("e", nil)), "Policy links keeps e", "through that policy"},
		"a parent's policy":      {asking(9000, "auto"), alike("e.1", policy("e", nil)), "Policy links keeps e", "raise it to 9000"},
		"above AWS":              {asking(9100, ""), unknown(platform(configv1.AWSPlatformType)), "at most MTU 9001", "--machine-mtu 9001"},
		"above GCP":              {asking(9000, ""), unknown(platform(configv1.GCPPlatformType)), "at most MTU 8896", "--machine-mtu 8896"},
		"above the VPC":          {asking(8896, "auto"), alike("e", platform(configv1.GCPPlatformType), lease), "has MTU 1460", "VPC network to 8896"},
		"a storage NIC in the pool": {asking(9000, "auto"),
			cluster(map[string]Host{"master-0": surveyed("e"), "worker-0": surveyed("e", "f"), "worker-1": surveyed("f")}),
			"node worker-0: f is not under br-ex", "a pool of their own"},
		"a storage NIC in a custom pool": {asking(9000, "auto"),
			cluster(map[string]Host{"master-0": surveyed("e"), "worker-0": surveyed("e"), "infra-0": surveyed("f", "e")}),
			"node infra-0: e is not under br-ex", "leave out --interface"},
		"a custom pool that may have one": {asking(9000, "e infra=f"), cluster(map[string]Host{"master-0": {}, "worker-0": {}, "infra-0": {}}),
			"node infra-0: the setting for e", "leave out --interface"},
	} {
		got := strings.Join(Decide(c.request, c.facts).Obstacles, "\n")
		if !strings.Contains(got, c.fault) || !strings.Contains(got, c.way) {
			t.Errorf("%s: the obstacles are %q; want %q and %q", name, got, c.fault, c.way)
		}
	}
}

func TestADryRunSaysThatTheDevicesAreStillToBeFound(t *testing.T) {
	request := asking(9000, "auto")
	request.DryRun = true
	d := Decide(request, unknown())
	if d.Devices == nil || len(d.Devices) > 0 || !strings.Contains(strings.Join(d.Warnings, ""), "still to be found") {
		t.Errorf("got %+v", d)
	}
}

func TestADecisionDoesNotGrowWithTheNodes(t *testing.T) {
	for name, uplinkOf := range map[string]func(int) string{
		"like nodes": func(int) string { return "bond0.10" }, "all different": func(i int) string { return fmt.Sprint("e", i) },
	} {
		hosts := map[string]Host{}
		for i := range 300 {
			hosts[fmt.Sprint("worker-", i)] = surveyed(uplinkOf(i))
		}
		for _, flags := range []string{"auto", "other"} {
			if size := len(fmt.Sprint(Decide(asking(9000, flags), cluster(hosts)))); size > 2000 {
				t.Errorf("%s, --interface %s: %d bytes", name, flags, size)
			}
		}
	}
}

func TestASurveyOutranksAReportWhichStillNamesTheOtherDevices(t *testing.T) {
	silentOfOthers := surveyed("e")
	silentOfOthers.Others = nil
	f := cluster(map[string]Host{"worker-0": surveyed("old", "storage"), "worker-1": surveyed("old", "gone"), "worker-2": surveyed("kept")})
	f.addSurvey(hostcheck.Measurement{Nodes: []hostcheck.Node{
		{Name: "worker-0", Host: silentOfOthers.Host}, {Name: "worker-1", Host: surveyed("f", "new").Host}, {Name: "worker-2"},
	}})
	for node, want := range map[string]string{"worker-0": "[e] [storage]", "worker-1": "[f] [new]", "worker-2": "[kept] []"} {
		if got := fmt.Sprint(f.Hosts[node].Uplinks, f.Hosts[node].Others); got != want {
			t.Errorf("%s: got %s, want %s", node, got, want)
		}
	}
}
