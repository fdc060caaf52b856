package mco_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"strings"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/cnoctl/cnoctl/internal/mco/mcotest"
	"github.com/cnoctl/cnoctl/migrations"
)

// meets reports whether machines that run this content meet the goal, on a cluster
// whose network config asks for the goal.
func meets(t *testing.T, content mcotest.Content, goal migrations.Machines) bool {
	t.Helper()
	c := mcotest.New(1, 0)
	toTemplates(c, goal.MTUMigration)
	if goal.DualStack != nil && *goal.DualStack {
		c.Network.Spec.ServiceNetwork = []string{"fd02::/112", "172.30.0.0/16"}
		c.Controller.Spec.IPFamilies = mcfgv1.IPFamiliesDualStackIPv6Primary
	}
	c.Network.Status.NetworkType, c.Controller.Spec.NetworkType = goal.NetworkType, goal.NetworkType
	c.PutConfig(mcotest.Config("99-master", "master", content))
	c.Render(content)
	c.Roll()
	return observe(t, c).Reached(goal, after(0)).Done
}

func TestUnitsAreMatchedByWholeLines(t *testing.T) {
	type goal = migrations.Machines
	unit := func(name string, enabled bool, text string) mcotest.Content {
		return mcotest.Content{Units: []mcotest.Unit{{Name: name, Enabled: enabled, Contents: text}}}
	}
	mtu := func(network, machine, from uint32) *migrations.MTUNumbers {
		return &migrations.MTUNumbers{NetworkTo: network, MachineTo: machine, MachineFrom: from}
	}
	const migration, ovs, configure = "mtu-migration.service", "ovs-configuration.service", "ExecStart=/usr/local/bin/configure-ovs.sh"
	disabled := unit(migration, false, mcotest.Migration(numbers).Units[0].Contents)
	single := unit("kubelet.service", true, "  --node-ip=${KUBELET_NODE_IP} \\\n")
	dual := unit("kubelet.service", true, "  --node-ip=${KUBELET_NODE_IPS} \\\n  --address=${KUBELET_NODE_IP} \\\n")
	extension := mcotest.Content{Extensions: []string{"ipsec", "ipsec"}}
	for _, tc := range []struct {
		name    string
		content mcotest.Content
		goal    goal
		want    bool
	}{
		{"same numbers", mcotest.Migration(*mtu(8900, 9000, 1500)), goal{MTUMigration: mtu(8900, 9000, 1500)}, true},
		{"900 is not 9000", mcotest.Migration(*mtu(800, 9000, 0)), goal{MTUMigration: mtu(800, 900, 0)}, false},
		{"the CNI line is not the host line", unit(migration, true, "Environment=CNI_TARGET_MTU=1400\n"), goal{MTUMigration: mtu(1400, 1400, 0)}, false},
		{"a comment is not a line", unit(migration, true, "#Environment=TARGET_MTU=1500\nEnvironment=CNI_TARGET_MTU=1354"), migrate, false},
		{"CRLF", unit(migration, true, "Environment=TARGET_MTU=1500\r\nEnvironment=CNI_TARGET_MTU=1354\r\n"), migrate, true},
		{"machine.from unwanted", mcotest.Migration(*mtu(1354, 1500, 1500)), migrate, false},
		{"machine.from missing", mcotest.Migration(numbers), goal{MTUMigration: mtu(1354, 1500, 1500)}, false},
		{"a disabled unit is not the migration", disabled, migrate, false},
		{"nor is it gone", disabled, finish, false},
		{"a mention is no migration", mcotest.Content{}, finish, true},
		{"a mention is no IPsec", mcotest.Content{}, goal{IPsec: migrations.HostSupportPresent}, false},
		{"extension alone", extension, goal{IPsec: migrations.HostSupportPresent}, true},
		{"extension without our unit", extension, goal{IPsec: migrations.HostSupportUnitPresent}, false},
		{"extension with our unit", mcotest.IPsec(), goal{IPsec: migrations.HostSupportUnitPresent}, true},
		{"extension stays", extension, goal{IPsec: migrations.HostSupportUnitGone}, true},
		{"unit stays", mcotest.IPsec(), goal{IPsec: migrations.HostSupportUnitGone}, false},
		{"extension is not gone", extension, goal{IPsec: migrations.HostSupportGone}, false},
		{"unknown IPsec state", mcotest.IPsec(), goal{IPsec: "Later"}, false},
		{"dual", dual, goal{DualStack: new(true)}, true},
		{"dual is not single", dual, goal{DualStack: new(false)}, false},
		{"single", single, goal{DualStack: new(false)}, true},
		{"single is not dual", single, goal{DualStack: new(true)}, false},
		{"no kubelet is neither", mcotest.Content{}, goal{DualStack: new(false)}, false},
		{"type as an argument", unit(ovs, true, configure+" OVNKubernetes\n"), goal{NetworkType: "OVNKubernetes"}, true},
		{"another type as an argument", unit(ovs, true, configure+" OpenShiftSDN\n"), goal{NetworkType: "OVNKubernetes"}, false},
		{"no argument, enabled", unit(ovs, true, configure+"\n"), goal{NetworkType: "OVNKubernetes"}, true},
		{"no argument, enabled, third party", unit(ovs, true, configure+"\n"), goal{NetworkType: "Calico"}, false},
		{"no argument, disabled", unit(ovs, false, configure+"\n"), goal{NetworkType: "OVNKubernetes"}, false},
		{"no argument, disabled, third party", unit(ovs, false, configure+"\n"), goal{NetworkType: "Calico"}, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := meets(t, tc.content, tc.goal); got != tc.want {
				t.Errorf("reached = %v, want %v", got, tc.want)
			}
		})
	}
}

func TestFilesAreComparedDecoded(t *testing.T) {
	const path, body = "/etc/NetworkManager/conf.d/99-mtu.conf", "[connection]\nmatch=a+b\nethernet.mtu=9000\n"
	ours := []migrations.HostFile{{Path: path, Contents: body}}
	encode := func(prefix string, data []byte) string { return prefix + base64.StdEncoding.EncodeToString(data) }
	gzipped := func(text string) mcotest.FileContents {
		var buf bytes.Buffer
		w := gzip.NewWriter(&buf)
		_, err := w.Write([]byte(text))
		if err := errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
		return mcotest.FileContents{Source: encode("data:;base64,", buf.Bytes()), Compression: "gzip"}
	}
	for _, tc := range []struct {
		name          string
		contents      mcotest.FileContents
		present, gone bool
	}{
		{"percent", mcotest.FileContents{Source: "data:,%5Bconnection%5D%0Amatch%3Da+b%0Aethernet.mtu%3D9000%0A"}, true, false},
		{"base64", mcotest.FileContents{Source: encode("data:text/plain;charset=utf-8;base64,", []byte(body))}, true, false},
		{"gzip", gzipped(body), true, false},
		{"overridden", mcotest.PlainFile(path, body+"#").Contents, false, true},
		{"empty", mcotest.FileContents{}, false, true},
		{"not a data URL", mcotest.FileContents{Source: "s3://bucket/file"}, false, false},
		{"broken base64", mcotest.FileContents{Source: "data:;base64,@@"}, false, false},
		{"broken gzip", mcotest.FileContents{Source: "data:,plain", Compression: "gzip"}, false, false},
		{"unknown compression", mcotest.FileContents{Source: "data:,plain", Compression: "zstd"}, false, false},
		{"too large to unpack", gzipped(strings.Repeat("0", 5<<20)), false, false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			content := mcotest.Content{Files: []mcotest.File{{Path: path, Contents: tc.contents}}}
			present, gone := meets(t, content, migrations.Machines{Files: ours}), meets(t, content, migrations.Machines{NoFiles: ours})
			if present != tc.present || gone != tc.gone {
				t.Errorf("present, gone = %v, %v; want %v, %v", present, gone, tc.present, tc.gone)
			}
		})
	}
}
