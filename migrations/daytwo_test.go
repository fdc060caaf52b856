package migrations

import (
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
)

func hosts(mtu uint32, uplink string) func(*Request) {
	return func(r *Request) {
		r.Hosts, r.Facts.Roles = Uplink{Interface: uplink, MTU: mtu}, []string{"master", "worker"}
	}
}

func fewest(r *Request)              { r.FewestReboots = true }
func expanded(s *operv1.NetworkSpec) { s.ClusterNetwork[0].CIDR = "10.128.0.0/13" }
func localGateway(s *operv1.NetworkSpec) {
	s.DefaultNetwork.OVNKubernetesConfig.GatewayConfig = &operv1.GatewayConfig{RoutingViaHost: true}
}

func otherJoin(s *operv1.NetworkSpec) {
	s.DefaultNetwork.OVNKubernetesConfig.IPv4 = &operv1.IPv4OVNKubernetesConfig{InternalJoinSubnet: "100.70.0.0/16"}
}

func sdn(s *operv1.NetworkSpec) {
	s.DefaultNetwork = operv1.DefaultNetworkDefinition{Type: operv1.NetworkTypeOpenShiftSDN}
	config.SetPodMTU(s, 1450)
}

func TestEachDayTwoChangeHasItsPlan(t *testing.T) {
	start := ovn(1400, disabled)
	const jumbo = "MTUMigration | 8900 Disabled unit=8900/9000 reboot | "
	for want, req := range map[string]Request{
		jumbo + "8900 Disabled unit=8900/9000 reboot | 8900 Disabled unit=none reboot | asks": request(start, ovn(8900, disabled), hosts(9000, "bond0")),
		jumbo + "8900 Disabled unit=none reboot | asks":                                       request(start, ovn(8900, disabled), hosts(9000, "bond0"), fewest),

		"MTUMigration | 1400 Disabled unit=1400/9000 reboot | 1400 Disabled unit=none reboot | asks":                            request(start, start, hosts(9000, "")),
		"IPsecEnable | 1354 Disabled unit=1354/1500 reboot | 1354 External unit=none hosts=Present reboot | 1354 Full | asks":   request(start, ovn(1400, full), fewest),
		"IPsecDisable | 1354 External | 1400 Disabled unit=1400/1500 hosts=Gone reboot | 1400 Disabled unit=none reboot | asks": request(ovn(1354, full), start, fewest),
		"StackConversion | 1400 Disabled reboot | 1354 Disabled unit=1354/1500 reboot | 1354 Disabled unit=none reboot | asks":  request(start, ovn(1354, disabled, dualStack, localGateway)),
		"NetworkTypeMigration | 1450 Disabled reboot | 1400 Disabled reboot | 1400 Disabled | asks":                             request(ovn(0, disabled, sdn), ovn(0, disabled), hostUnknown),

		"StackConversion | 1400 Disabled reboot": request(ovn(1400, disabled, dualStack), start),
		"NetworkExpansion | 1400 Disabled":       request(start, ovn(1400, disabled, expanded)),
		"SubnetChange | 1400 Disabled":           request(start, ovn(1400, disabled, otherJoin, localGateway)),
		"GatewayModeChange | 1400 Disabled":      request(start, ovn(1400, disabled, localGateway)),
		"Update":                                 request(start, start, hosts(1500, "")),
	} {
		plan := mustPlan(t, req)
		if got := outline(plan); got != want || plan.RebootsPerNode != strings.Count(want, "reboot") {
			t.Errorf("got  %s (%d reboots)\nwant %s", got, plan.RebootsPerNode, want)
		}
	}
}

func TestAHardwareChangeIsMadePermanentBeforeTheLastRound(t *testing.T) {
	start, jumbo := ovn(1400, disabled), ovn(8900, disabled)
	if last := mustPlan(t, request(start, jumbo, hosts(9000, ""), fewest)).Steps[1]; last.Confirm == "" {
		t.Error("with no interface, the last round does not wait for the administrator")
	}
	if last := mustPlan(t, request(start, jumbo, hosts(9000, "eth0"))).Steps[2]; len(last.Requires.Files) != 1 {
		t.Errorf("the last round requires %+v", last.Requires)
	}
	if merged := mustPlan(t, request(start, jumbo, hosts(9000, "eth0"), fewest)).Steps[1]; merged.Hosts == nil || len(merged.Targets.Files) != 1 || !merged.Targets.NoMTUMigration {
		t.Errorf("pools are unpaused on %+v", merged.Targets)
	}
	for _, bad := range []func(*Request){hosts(8999, ""), hosts(9000, "../x"), hosts(9000, "a]\n[b"), hosts(9000, "sixteen-letters0")} {
		if _, err := For(request(start, jumbo, bad)); !refused(err) {
			t.Errorf("got %v", err)
		}
	}
}

func TestTheWayBackDependsOnWhereThePlanStands(t *testing.T) {
	start := ovn(1400, disabled)
	lower, encrypt := request(start, ovn(1354, disabled)), request(start, ovn(1400, full))
	jumbo := request(start, ovn(8900, disabled), hosts(9000, "eth0"))
	const unmigrate = "1400 Disabled | 1400 Disabled unit=none reboot"
	for name, c := range map[string]struct {
		req      Request
		inEffect int
		over     bool
		want     string // empty if refused
	}{
		"before anything":             {lower, 0, true, "Abort | 1400 Disabled"},
		"in the first round":          {lower, 1, false, "Abort | " + unmigrate},
		"between the rounds":          {lower, 1, true, "Abort | " + unmigrate},
		"in the last round":           {lower, 2, false, ""},
		"with the host file on hosts": {jumbo, 2, false, "Abort | 8900 Disabled unit=8900/9000 reboot | " + unmigrate},
		"after IPsec's MTU steps":     {encrypt, 2, true, "Abort | 1354 Disabled"},
		"during host support":         {encrypt, 3, false, "Abort | 1354 Disabled hosts=Gone reboot"},
		"during encryption":           {encrypt, 4, false, "Abort | 1354 External | 1354 Disabled hosts=Gone reboot"},
		"during a stack conversion":   {request(start, ovn(1400, disabled, dualStack)), 1, false, "Abort | 1400 Disabled reboot"},
		"during an expansion":         {request(start, ovn(1400, disabled, expanded)), 1, false, ""},
		"preparing hosts for OVN":     {request(ovn(0, disabled, sdn), start), 1, false, "Abort | 1450 Disabled reboot"},
		"after the switch to OVN":     {request(ovn(0, disabled, sdn), start), 2, true, ""},
	} {
		plan := mustPlan(t, c.req)
		written, err := specdiff.Apply(c.req.Desired, plan.Edit)
		if err != nil {
			t.Fatal(err)
		}
		back, err := Back(plan, c.inEffect, c.over, written, c.req.Facts)
		if c.want == "" && refused(err) {
			continue
		}
		if err != nil || outline(back) != c.want {
			t.Errorf("%s: got %s, %v; want %s", name, outline(back), err, c.want)
			continue
		}
		for i, step := range back.Steps {
			if result := config.Judge(step.Spec, back.SpecAfter(i), c.req.Facts.cluster()); result.Verdict != config.OK {
				t.Errorf("%s: step %d is %s: %v", name, i+1, result.Verdict, result.Errors)
			}
		}
		// Or the operator would start the change all over again.
		if restored, err := specdiff.Apply(written, back.Edit); err != nil || mustPlan(t, request(back.Goal(), restored)).Len() != 0 {
			t.Errorf("%s: the user's spec does not name the end of the way back: %v", name, err)
		}
	}
}
