package ipsec

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

// enablerUnit starts libreswan once the extension has installed it.
const enablerUnit = `[Unit]
Description=Start libreswan for the cluster network
Before=kubelet.service

[Service]
Type=oneshot
ExecStart=/usr/bin/rm -f /etc/ipsec.d/cno.conf
ExecStart=/usr/bin/systemctl enable --now ipsec.service

[Install]
WantedBy=multi-user.target
`

// machineConfig has only the fields we set. The API's own type cannot omit the others.
type machineConfig struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Config     ignitionConfig `json:"config"`
		Extensions []string       `json:"extensions"`
	} `json:"spec"`
}

type ignitionConfig struct {
	Ignition struct {
		Version string `json:"version"`
	} `json:"ignition"`
	Systemd struct {
		Units []unit `json:"units"`
	} `json:"systemd"`
}

type unit struct {
	Name     string `json:"name"`
	Enabled  bool   `json:"enabled"`
	Contents string `json:"contents"`
}

// hostSupport takes no input, because any change to it reboots the pool. For
// the same reason it is create-only: stock words the same unit differently.
func hostSupport(name, role string) operand.Object {
	mc := &machineConfig{
		TypeMeta: metav1.TypeMeta{APIVersion: "machineconfiguration.openshift.io/v1", Kind: "MachineConfig"},
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Labels:      map[string]string{"machineconfiguration.openshift.io/role": role},
			Annotations: map[string]string{names.CreateOnlyAnnotation: "true"},
		},
	}
	mc.Spec.Extensions = []string{names.IPsecExtension}
	mc.Spec.Config.Ignition.Version = "3.2.0"
	mc.Spec.Config.Systemd.Units = []unit{{Name: names.IPsecUnit, Enabled: true, Contents: enablerUnit}}
	return mc
}
