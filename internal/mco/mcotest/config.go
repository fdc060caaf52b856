package mcotest

import (
	"encoding/json"
	"fmt"
	"net/url"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/cnoctl/cnoctl/migrations"
)

// Content is what a MachineConfig holds.
type Content struct {
	Units      []Unit
	Files      []File
	Extensions []string
}

// Unit is a systemd unit in Ignition's form.
type Unit struct {
	Name     string `json:"name"`
	Enabled  bool   `json:"enabled"`
	Contents string `json:"contents"`
}

// File is a host file in Ignition's form.
type File struct {
	Path     string       `json:"path"`
	Contents FileContents `json:"contents"`
}

// FileContents says where a file's body comes from.
type FileContents struct {
	Source      string `json:"source,omitempty"`
	Compression string `json:"compression,omitempty"`
}

// PlainFile is a file with a percent-encoded body, as the MCO writes them.
func PlainFile(path, body string) File {
	return File{path, FileContents{Source: "data:," + url.PathEscape(body)}}
}

// Migration is what the MCO's templates add for an MTU migration.
func Migration(n migrations.MTUNumbers) Content {
	text := fmt.Sprintf("[Service]\nEnvironment=NETWORK_TYPE=OVNKubernetes\nEnvironment=TARGET_MTU=%d\n", n.MachineTo)
	if n.MachineFrom != 0 {
		text += fmt.Sprintf("Environment=CURRENT_MTU=%d\n", n.MachineFrom)
	}
	text += fmt.Sprintf("Environment=CNI_TARGET_MTU=%d\nExecStart=/usr/local/bin/mtu-migration.sh\n", n.NetworkTo)
	return Content{Units: []Unit{{"mtu-migration.service", true, text}}}
}

// IPsec is the content of the network operator's IPsec MachineConfigs.
func IPsec() Content {
	return Content{Extensions: []string{"ipsec"}, Units: []Unit{{"ipsecenabler.service", true, "[Service]\n"}}}
}

// Config builds a MachineConfig for a role or, with no role, a rendered one. Like
// real ones it always mentions mtu-migration and ipsec, to catch substring tests.
func Config(name, role string, content Content) *mcfgv1.MachineConfig {
	units := append([]Unit{{"wait-for-ipsec-connect.service", true, "After=ipsec.service mtu-migration.service\n"}}, content.Units...)
	files := append([]File{PlainFile("/usr/local/bin/clean-up.sh", "rm -f /etc/cno/mtu-migration/config\n")}, content.Files...)
	raw, err := json.Marshal(map[string]any{
		"ignition": map[string]string{"version": "3.5.0"},
		"storage":  map[string][]File{"files": files},
		"systemd":  map[string][]Unit{"units": units},
	})
	if err != nil {
		panic(err) // strings and booleans always marshal
	}
	mc := &mcfgv1.MachineConfig{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       mcfgv1.MachineConfigSpec{Config: runtime.RawExtension{Raw: raw}, Extensions: content.Extensions},
	}
	if role != "" {
		mc.Labels = map[string]string{mcfgv1.MachineConfigRoleLabelKey: role}
	}
	return mc
}
