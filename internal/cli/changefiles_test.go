package cli

import (
	"strings"
	"testing"
)

// changeWith is a NetworkChange with further keys beside its edit of OVN-Kubernetes' settings.
func changeWith(keys, settings string) string {
	return strings.Replace(changeOf("defaultNetwork: {ovnKubernetesConfig: {"+settings+"}}"), "{edit", "{"+keys+"edit", 1)
}

func TestAChangeThatApplyWouldRefuseIsNotOK(t *testing.T) {
	const window, masquerade = "schedule: {windows: ['Sat 01:00-09:00']}, ", "gatewayConfig: {ipv4: {internalMasqueradeSubnet: 169.254.64.0/18}}"
	for _, c := range []struct{ keys, settings, flags, says string }{
		{"options: {force: true}, ", masquerade, "--release 4.16", "4.17 or later"},
		{"options: {force: true, live: true}, ", "", "", "spec.options.live: cannot be combined"},
		{"options: {live: true}, hosts: {mtu: 9000}, ", "", "", "spec.options.live: cannot change the hosts' MTU"},
		{"hosts: {mtu: 1300}, ", "", "--host-mtu 1500", "spec.hosts.mtu: is 1300"},
		{"hosts: {mtu: 1300}, ", "", "", "spec.hosts.mtu: is 1300"},
		{"hosts: {mtu: 9000}, ", "mtu: 8900", "--host-mtu 1500 --platform GCP", "GCP carries at most 8896"},
		{"options: {live: true}, " + window, "mtu: 1300", "", "spec.schedule: would hold nothing back"},
		{window, "gatewayConfig: {routingViaHost: true}", "", "spec.schedule: would hold nothing back"},
	} {
		line := "validate " + saved(t, changeWith(c.keys, c.settings)) + " --applied " + saved(t, installed) + " " + c.flags
		expectOffline(t, line, refused, "unsafe, 1 error")
		expectOffline(t, line, refused, c.says)
	}
}

func TestAChangeIsNotRuledOutForWantOfTheHostsMTU(t *testing.T) {
	applied := " --applied " + saved(t, installed)
	withRoom := " --applied " + saved(t, strings.Replace(installed, "1400", "1354", 1))
	expectOffline(t, "validate "+saved(t, changeWith("", "ipsecConfig: {mode: Full}"))+withRoom, done, "ok")
	expectOffline(t, "validate "+saved(t, changeWith("hosts: {mtu: 9000}, ", ""))+applied, done, "ok")
	expectOffline(t, "validate "+saved(t, changeWith("", "mtu: 8900"))+applied, refused, "the host MTU is unknown")
}

func TestAChangeThatNoClusterWouldRunAsAnObjectGetsAWarning(t *testing.T) {
	sound := changeOf("exportNetworkFlows: $remove")
	for text, says := range map[string]string{
		strings.Replace(sound, "$remove", "null", 1):           "spec.edit.operatorConfig.exportNetworkFlows: is null",
		strings.Replace(sound, "name: a", "name: MTU_1354", 1): "the API server would refuse",
		strings.Replace(sound, "metadata: {name: a}", "", 1):   "metadata.name: is missing",
	} {
		expectOffline(t, "validate --strict "+saved(t, text)+" --applied "+saved(t, installed), refused, says)
		expectOffline(t, "validate --strict "+savedFolder(t, map[string]string{"n.yaml": installed, "c.yaml": text}), refused, says)
	}
	expectOffline(t, "validate --strict "+saved(t, sound)+" --applied "+saved(t, installed), done, "ok")
}

func TestAChangeNeedsTheAppliedConfigurationAndIsRenderedAtItsGoal(t *testing.T) {
	change := saved(t, changeWith("", "mtu: 1300"))
	expectOffline(t, "validate "+change, refused, "incomplete, 1 error\n  error: a NetworkChange is judged against")
	expectOffline(t, "render -f "+change+" --applied "+saved(t, installed), done, `mtu="1300"`)
	_, stdout, _ := withoutCluster(t, "validate "+saved(t, changeWith("", "mtu: 1300, ipsecConfig: {mode: full}"))+" --applied "+saved(t, installed))
	if count := strings.Count(stdout, `"full" is not known`); count != 1 {
		t.Errorf("the warning stands %d times:\n%s", count, stdout)
	}
}
