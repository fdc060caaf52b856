package control

import (
	"testing"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
)

func TestEnableNeverWeakensIPsecAndDisableNeverStrengthensIt(t *testing.T) {
	const off, hosts, full = operv1.IPsecModeDisabled, operv1.IPsecModeExternal, operv1.IPsecModeFull
	for name, c := range map[string]struct {
		edit Edit
		want [3]operv1.IPsecMode
	}{
		"enable":                      {EnableIPsec(full), [3]operv1.IPsecMode{full, full, full}},
		"enable --mode external":      {EnableIPsec(hosts), [3]operv1.IPsecMode{hosts, hosts, full}},
		"disable":                     {DisableIPsec(off, false), [3]operv1.IPsecMode{off, off, off}},
		"disable --keep-host-support": {DisableIPsec(hosts, false), [3]operv1.IPsecMode{off, hosts, hosts}},
	} {
		for i, from := range []operv1.IPsecMode{off, hosts, full} {
			spec := rt.Spec(1354)
			config.SetIPsecMode(spec, from)
			rt.Must(t, c.edit(spec, 1354))
			if got := config.IPsecMode(spec); got != c.want[i] {
				t.Errorf("%s leads from %s to %s, want %s", name, from, got, c.want[i])
			}
		}
	}
}
