package machines

import (
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/migrations"
)

// HostMachineConfig returns the MachineConfig that SetHostConfig writes for a role; nil if it deletes that.
func HostMachineConfig(role string, hosts migrations.HostConfig) (*mcfgv1.MachineConfig, error) {
	devices := wantedFor(role, hosts)
	if len(devices) == 0 {
		return nil, nil
	}
	config := &mcfgv1.MachineConfig{
		TypeMeta:   metav1.TypeMeta{APIVersion: mcfgv1.GroupVersion.String(), Kind: "MachineConfig"},
		ObjectMeta: metav1.ObjectMeta{Name: names.HostMTUMachineConfig(role)},
	}
	return config, describeDevices(config, role, devices)
}
