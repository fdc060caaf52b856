package hostmtu

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// TestHostMTU runs itself again in a private network namespace for each set of routes.
func TestHostMTU(t *testing.T) {
	if os.Getenv("PRINT_HOST_MTU") != "" {
		fmt.Println(HostMTU())
		return
	}
	if output, err := exec.CommandContext(t.Context(), "unshare", "-Urn", "ip", "link").CombinedOutput(); err != nil {
		t.Skipf("needs unshare, ip and user namespaces: %v: %s", err, output)
	}
	const links = `ip link set lo up
for mtu in 1300 1400 9000; do
  ip link add l$mtu mtu $mtu up type veth peer name p$mtu; ip link set p$mtu up
  ip address add 10.${mtu%00}.0.1/24 dev l$mtu
done
`
	for routes, want := range map[string]string{
		"ip route add default dev l9000; ip route add 0.0.0.0/1 dev l1300":        "9000 <nil>",
		"ip route add default dev l9000; ip -6 route add default dev l1400":       "1400 <nil>",
		"ip route add default nexthop via 10.90.0.2 nexthop via 10.14.0.2":        "1400 <nil>",
		"ip route add default dev l9000; ip route add default dev l1300 table 7":  "9000 <nil>",
		"ip -6 route add unreachable default; ip route add 10.5.0.0/16 dev l1400": "0 this machine has no default route",
	} {
		cmd := exec.CommandContext(t.Context(), "unshare", "-Urn", "sh", "-ec", links+routes+`; PRINT_HOST_MTU=1 "$0" -test.run '^TestHostMTU$'`, os.Args[0])
		if output, err := cmd.CombinedOutput(); err != nil || !strings.HasPrefix(string(output), want) {
			t.Errorf("%s: got %s (%v), want %s", routes, output, err, want)
		}
	}
}
