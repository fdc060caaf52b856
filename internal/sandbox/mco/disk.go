package mco

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/host"
	"github.com/cnoctl/cnoctl/internal/sandbox/oracle"
)

// image is a rendered config as written to a host.
type image struct {
	oracle.Disk
	// rebootSpec and rebootIgnition are the parts that cannot change without a reboot.
	rebootSpec     mcfgv1.MachineConfigSpec
	rebootIgnition ignition
}

func (a *image) needsRebootFor(b *image) bool {
	return !reflect.DeepEqual(a.rebootSpec, b.rebootSpec) || !reflect.DeepEqual(a.rebootIgnition, b.rebootIgnition)
}

// unusableConfig is a fault that a daemon reports on its node, as opposed to a failed request.
type unusableConfig struct{ error }

func loadImage(ctx context.Context, c client.Reader, name string) (*image, error) {
	var mc mcfgv1.MachineConfig
	if err := c.Get(ctx, client.ObjectKey{Name: name}, &mc); client.IgnoreNotFound(err) != nil {
		return nil, err
	} else if err != nil {
		return nil, unusableConfig{fmt.Errorf("missing MachineConfig %s", name)}
	}
	ign, err := parseIgnition(&mc)
	if err != nil {
		return nil, unusableConfig{err}
	}
	disk := oracle.Disk{Config: name, IPsec: slices.Contains(mc.Spec.Extensions, "ipsec")}
	disk.Migrating, disk.MigrateTo = migrationOf(ign)
	if disk.Settings, err = networkSettings(ign); err != nil {
		return nil, unusableConfig{err}
	}
	mc.Spec.Config.Raw = nil
	ign.Storage.Files = slices.DeleteFunc(ign.Storage.Files, appliesLive)
	return &image{Disk: disk, rebootSpec: mc.Spec, rebootIgnition: ign}, nil
}

// Migrates reports whether a rendered config has the unit of an MTU migration.
func Migrates(ctx context.Context, c client.Reader, name string) (bool, error) {
	image, err := loadImage(ctx, c, name)
	if err != nil {
		return false, err
	}
	return image.Migrating, nil
}

func appliesLive(f file) bool {
	return strings.HasPrefix(f.Path, "/etc/nmstate/openshift/") ||
		slices.Contains([]string{"/var/lib/kubelet/config.json", "/etc/containers/registries.conf", "/etc/containers/policy.json"}, f.Path)
}

func migrationOf(ign ignition) (migrating bool, target int) {
	for _, u := range ign.Systemd.Units {
		if u.Name == migrationUnit && u.Enabled != nil && *u.Enabled {
			variables := strings.ReplaceAll(u.Contents, "\nEnvironment=", "\n")
			return true, oracle.INIInt(variables, func(section string) bool { return section == "Service" }, "TARGET_MTU")
		}
	}
	return false, 0
}

func networkSettings(ign ignition) (host.Settings, error) {
	files := map[string]string{}
	for _, f := range ign.Storage.Files {
		if !host.IsSetting(f.Path) {
			continue
		}
		body, err := f.body()
		if err != nil {
			return host.Settings{}, fmt.Errorf("could not decode file %q: %w", f.Path, err)
		}
		files[f.Path] = body
	}
	return host.ParseSettings(files), nil
}
