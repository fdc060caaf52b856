package migrations

import (
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
)

func TestPlansTakeTheSafeOrder(t *testing.T) {
	const down = "1354 Disabled unit=1354/1500 reboot | 1354 Disabled unit=none reboot"
	plain, encrypted := ovn(1400, disabled), ovn(1354, full)
	halfway := ovn(1400, disabled, migrating(1354, 1500))
	lacksDefault := func(r *Request) { r.Applied.DefaultNetwork.OVNKubernetesConfig.PolicyAuditConfig = nil }
	lacksMTU := func(r *Request) { r.Applied.DefaultNetwork.OVNKubernetesConfig.MTU = nil }
	for name, c := range map[string]struct {
		req  Request
		want string
	}{
		"install derives the MTU":    {request(nil, ovn(0, disabled)), "Install | 1400 Disabled"},
		"install encrypts last":      {request(nil, ovn(0, full)), "Install | 1354 External hosts=Present reboot | 1354 Full"},
		"a plain update":             {request(plain, ovn(0, disabled, debug)), "Update | 1400 Disabled"},
		"dual stack reboots":         {request(plain, ovn(0, disabled, dualStack)), "StackConversion | 1400 Disabled reboot"},
		"W9 no MCO, no wait":         {request(plain, ovn(0, disabled, dualStack), noMCO), "StackConversion | 1400 Disabled"},
		"M1 a bare MTU edit asks":    {request(plain, ovn(1354, disabled)), "MTUMigration | " + down + " | asks"},
		"other edits follow the MTU": {request(plain, ovn(1354, disabled, debug)), "MTUMigration | " + down + " | 1354 Disabled | asks"},
		"an increase that fits": {request(ovn(1354, disabled), plain),
			"MTUMigration | 1400 Disabled unit=1400/1500 reboot | 1400 Disabled unit=none reboot | asks"},
		"M2 a decrease on unknown hosts caps them": {request(plain, ovn(1354, disabled), hostUnknown),
			"MTUMigration | 1354 Disabled unit=1354/1454 reboot | 1354 Disabled unit=none reboot | asks"},
		"a stale reading never raises the hosts": {request(ovn(1380, disabled), ovn(1354, disabled), hostStale),
			"MTUMigration | 1354 Disabled unit=1354/1480 reboot | 1354 Disabled unit=none reboot | asks"},
		"the runbook's first edit":   {request(plain, halfway), "MTUMigration | 1354 Disabled unit=1354/1500 reboot"},
		"the runbook's pause":        {request(halfway, halfway), "Update"},
		"the runbook's closing edit": {request(halfway, ovn(1354, disabled)), "MTUMigration | 1354 Disabled unit=none reboot"},
		"M7 the same MTU":            {request(plain, plain), "Update"},
		"I1 room comes first": {request(plain, ovn(1400, full)),
			"IPsecEnable | " + down + " | 1354 External hosts=Present reboot | 1354 Full | asks"},
		"I1 with room":               {request(ovn(1354, disabled), encrypted), "IPsecEnable | 1354 External hosts=Present reboot | 1354 Full"},
		"External needs no room":     {request(plain, ovn(0, external)), "IPsecEnable | 1400 External hosts=Present reboot"},
		"I4 the MTU is not raised":   {request(encrypted, ovn(0, disabled)), "IPsecDisable | 1354 External | 1354 Disabled hosts=Gone reboot"},
		"I5 theirs is awaited":       {request(ovn(1354, disabled), encrypted, userIPsec), "IPsecEnable | 1354 External hosts=Present | 1354 Full"},
		"I5 theirs is never removed": {request(encrypted, ovn(0, disabled), userIPsec), "IPsecDisable | 1354 External | 1354 Disabled"},
		"a foreign extension stays":  {request(ovn(1400, external), plain, foreignIPsec), "IPsecDisable | 1400 Disabled hosts=UnitGone reboot"},
		"I6 no mode reads as Full":   {request(ovn(1354, ""), encrypted), "Update"},
		"U2 a new default":           {request(plain, plain, lacksDefault), "Update"},
		"U3 an unset MTU stays":      {request(ovn(1300, disabled), ovn(0, disabled, otherServices), forced), "ForceReset | 1300 Disabled"},
		"nothing to force":           {request(plain, plain, forced), "Update"},
		"force records a lost MTU":   {request(ovn(1300, disabled), ovn(0, disabled), lacksMTU, forced), "ForceReset | 1300 Disabled"},
		"force keeps IPsec's order": {request(encrypted, ovn(0, disabled, otherServices), forced),
			"ForceReset | 1354 Full | 1354 External | 1354 Disabled hosts=Gone reboot"},
		"a forced plugin owns up to its reboot":     {request(encrypted, ovn(0, disabled, calico), forced), "ForceReset | 0 Disabled hosts=Gone reboot"},
		"force without a record keeps host support": {request(ovn(1400, external), ovn(0, external), recordLost, forced), "ForceReset | 1400 External hosts=Present reboot"},
		"U5 a lost record keeps the MTU":            {request(ovn(1300, disabled), ovn(0, disabled, otherServices), recordLost), "Install | 1300 Disabled"},
		"a lost record keeps encryption":            {request(encrypted, encrypted, recordLost), "Install | 1354 Full"},
		"a lost record keeps IPsec's order":         {request(encrypted, ovn(0, disabled), recordLost), "Install | 1354 External | 1354 Disabled hosts=Gone reboot"},
		"a lost record finishes a migration":        {request(halfway, ovn(1354, disabled), recordLost), "Install | 1354 Disabled | 1354 Disabled unit=none reboot"},
	} {
		t.Run(name, func(t *testing.T) {
			plan := mustPlan(t, c.req)
			if got := outline(plan); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			if want := strings.Count(c.want, "reboot"); plan.RebootsPerNode != want {
				t.Errorf("%d reboots per node, want %d", plan.RebootsPerNode, want)
			}
		})
	}
}

func TestRefusalsNameTheValuesAndTheWayForward(t *testing.T) {
	plain, jumbo := ovn(1400, disabled), ovn(1400, disabled, migrating(9000, 9100))
	for name, c := range map[string]struct {
		req  Request
		want []string
	}{
		"M2 too large":             {request(plain, ovn(1450, disabled)), []string{"unsafe", "1450 + 100", "1500", "--host-mtu"}},
		"M2 too large with IPsec":  {request(ovn(1354, full), ovn(1400, full)), []string{"1400 + 146", "fits is 1354"}},
		"M2 unknown hosts":         {request(ovn(1300, disabled), plain, hostUnknown), []string{"host MTU is unknown", "--host-mtu"}},
		"a stale reading":          {request(ovn(1300, disabled), plain, hostStale), []string{"too old", "2026-02-28"}},
		"M3 ended on another MTU":  {request(jumbo, ovn(8900, disabled)), []string{"unsafe", "8900", "9000"}},
		"M3 ended on the old MTU":  {request(jumbo, plain), []string{"unsafe", "1400", "9000"}},
		"hosts may not stay large": {request(jumbo, ovn(9000, disabled), func(r *Request) { r.Written = jumbo }), []string{"9100", "permanent"}},
		"M7 too small for IPv6":    {request(ovn(1400, disabled, dualStack), ovn(1200, disabled, dualStack)), []string{"invalid", "1280"}},
		"half a migration": {request(plain, ovn(1400, disabled, func(s *operv1.NetworkSpec) {
			s.Migration = &operv1.NetworkMigration{MTU: &operv1.MTUMigration{}}
		})), []string{"spec.migration.mtu.network: is missing"}},
		"IPsec on unknown hosts":   {request(plain, ovn(0, full), hostUnknown), []string{"1546", "--host-mtu"}},
		"IPsec in a migration":     {request(jumbo, ovn(1400, full, migrating(9000, 9100))), []string{"finish the MTU migration"}},
		"W9 a migration":           {request(plain, ovn(1354, disabled), noMCO), []string{"Machine Config Operator"}},
		"W9 IPsec":                 {request(plain, ovn(0, external), noMCO), []string{"Machine Config Operator"}},
		"U1 services":              {request(plain, ovn(0, disabled, otherServices)), []string{"spec.serviceNetwork", "172.30.0.0/16", "172.31.0.0/16", "cluster config"}},
		"U1 type":                  {request(plain, ovn(0, disabled, calico)), []string{"spec.defaultNetwork.type", "OVNKubernetes", "Calico", "cluster config"}},
		"unsafe beside safe":       {request(plain, ovn(1354, disabled, otherServices)), []string{"spec.serviceNetwork"}},
		"U3 invalid is not forced": {request(plain, ovn(100, disabled), forced), []string{"invalid", "576"}},
		"an install with no MTU":   {request(nil, ovn(0, disabled), hostUnknown), []string{"invalid", "host MTU is unknown"}},
		"a record with no MTU":     {request(ovn(0, disabled), plain), []string{"missing from the applied", "force-reset"}},
	} {
		t.Run(name, func(t *testing.T) {
			plan, err := For(c.req)
			if !refused(err) {
				t.Fatalf("got plan %q and error %v, want a refusal", outline(plan), err)
			}
			for _, want := range c.want {
				if !strings.Contains(err.Error(), want) {
					t.Errorf("%q lacks %q", err, want)
				}
			}
		})
	}
}

func TestMakingRoomEditsOnlyTheMTU(t *testing.T) {
	plan := mustPlan(t, request(ovn(1400, disabled), ovn(1400, full)))
	if want := `{"defaultNetwork":{"ovnKubernetesConfig":{"mtu":1354}}}`; string(plan.Edit) != want {
		t.Errorf("edit is %s, want %s", plan.Edit, want)
	}
}

func TestSkippedChecksAndUnknownsAreSaidAloud(t *testing.T) {
	plain, moved := ovn(1400, disabled), ovn(0, disabled, otherServices)
	for want, req := range map[string]Request{
		"forcing spec.serviceNetwork":  request(plain, moved, forced),
		"unsafe changes was skipped":   request(plain, moved, recordLost),
		"host MTU is unknown":          request(plain, ovn(1354, disabled), hostUnknown),
		"99-vpn is not ours to delete": request(ovn(1400, external), plain, foreignIPsec),
	} {
		plan := mustPlan(t, req)
		if !strings.Contains(strings.Join(plan.Warnings, "\n"), want) {
			t.Errorf("warnings %q lack %q", plan.Warnings, want)
		}
		if unchecked := req.Force || req.Applied == nil; plan.Unchecked != unchecked {
			t.Errorf("%s: Unchecked is %v", want, plan.Unchecked)
		}
	}
}
