package mco

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const defaultKernel = "default"

// merge makes a pool's rendered config from its sources, in their order.
func merge(pool *mcfgv1.MachineConfigPool, sources []*mcfgv1.MachineConfig) (*mcfgv1.MachineConfig, error) {
	if len(sources) == 0 {
		return nil, errors.New("no MachineConfigs found matching selector")
	}
	spec := mcfgv1.MachineConfigSpec{KernelType: defaultKernel}
	files, units := map[string]file{}, map[string]unit{}
	for _, mc := range sources {
		ign, err := validated(mc)
		if err != nil {
			return nil, err
		}
		for _, f := range ign.Storage.Files {
			files[f.Path] = f
		}
		for _, u := range ign.Systemd.Units {
			units[u.Name] = u.over(units[u.Name])
		}
		spec.Extensions = append(spec.Extensions, mc.Spec.Extensions...)
		spec.KernelArguments = append(spec.KernelArguments, mc.Spec.KernelArguments...)
		if mc.Spec.KernelType != defaultKernel {
			spec.KernelType = cmp.Or(mc.Spec.KernelType, spec.KernelType)
		}
		spec.OSImageURL = cmp.Or(mc.Spec.OSImageURL, spec.OSImageURL)
	}
	var err error
	if spec.Config, err = encodeIgnition(valuesByKey(files), valuesByKey(units)); err != nil {
		return nil, err
	}
	content, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(content)
	return &mcfgv1.MachineConfig{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Name:            fmt.Sprintf("rendered-%s-%x", pool.Name, sum[:16]),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(pool, mcfgv1.GroupVersion.WithKind("MachineConfigPool"))},
	}}, nil
}

// validated refuses the commonest of the faults for which the MCO renders nothing.
func validated(mc *mcfgv1.MachineConfig) (ignition, error) {
	ign, err := parseIgnition(mc)
	if err != nil || len(mc.Spec.Config.Raw) == 0 {
		return ign, err
	}
	for _, f := range ign.Storage.Files {
		if !path.IsAbs(f.Path) {
			return ign, fmt.Errorf("parsing Ignition config of %s failed: path %q is not absolute", mc.Name, f.Path)
		}
	}
	known := []string{"ipsec", "kerberos", "kernel-devel", "sandboxed-containers", "sysstat", "two-node-ha", "usbguard"}
	if unknown := slices.DeleteFunc(slices.Clone(mc.Spec.Extensions), func(e string) bool { return slices.Contains(known, e) }); len(unknown) > 0 {
		return ign, fmt.Errorf("invalid extensions found: %v", unknown)
	}
	return ign, nil
}

// over merges a unit into an earlier one of its name, field by field and drop-in by drop-in.
func (u unit) over(old unit) unit {
	dropins := map[string]dropin{}
	for _, d := range slices.Concat(old.Dropins, u.Dropins) {
		dropins[d.Name] = d
	}
	return unit{
		Name: u.Name, Enabled: cmp.Or(u.Enabled, old.Enabled), Mask: cmp.Or(u.Mask, old.Mask),
		Contents: cmp.Or(u.Contents, old.Contents), Dropins: valuesByKey(dropins),
	}
}

func valuesByKey[V any](m map[string]V) []V {
	var values []V
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}
