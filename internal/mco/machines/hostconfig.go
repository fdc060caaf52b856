package machines

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/vincent-petithory/dataurl"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/migrations"
)

const (
	// uplinkAnnotation holds, as JSON, the setting that one of our MachineConfigs makes.
	uplinkAnnotation = "cnoctl.io/uplink"
)

// ignition is as much of an Ignition config as plain files need.
type ignition struct {
	Ignition struct {
		Version string `json:"version"`
	} `json:"ignition"`
	Storage struct {
		Files []ignitionFile `json:"files"`
	} `json:"storage"`
}

type ignitionFile struct {
	Path      string `json:"path"`
	Mode      int    `json:"mode"`
	Overwrite bool   `json:"overwrite"`
	Contents  struct {
		Source string `json:"source"`
	} `json:"contents"`
}

func ignitionOf(devices []migrations.Uplink) ([]byte, error) {
	var config ignition
	config.Ignition.Version = "3.2.0"
	for _, device := range devices {
		file := device.File()
		entry := ignitionFile{Path: file.Path, Mode: 0o600, Overwrite: true}
		entry.Contents.Source = "data:," + dataurl.EscapeString(file.Contents)
		config.Storage.Files = append(config.Storage.Files, entry)
	}
	return json.Marshal(config)
}

// uplinkNote is the value of uplinkAnnotation. A release that knows only one device reads the first.
type uplinkNote struct {
	migrations.Uplink
	More []migrations.Uplink `json:"more,omitempty"`
}

// Devices reads the permanent settings that we made for a role, if any.
func (c Client) Devices(ctx context.Context, role string) ([]migrations.Uplink, error) {
	config, err := kube.Find[mcfgv1.MachineConfig](ctx, c.Live, "", names.HostMTUMachineConfig(role))
	if config == nil {
		return nil, err
	}
	var note uplinkNote
	if err := json.Unmarshal([]byte(config.Annotations[uplinkAnnotation]), &note); err != nil {
		return nil, fmt.Errorf("annotation %s of MachineConfig %s: %w", uplinkAnnotation, config.Name, err)
	}
	return append([]migrations.Uplink{note.Uplink}, note.More...), nil
}

func wantedFor(role string, hosts migrations.HostConfig) []migrations.Uplink {
	if hosts.Uplink != (migrations.Uplink{}) {
		return []migrations.Uplink{hosts.Uplink}
	}
	return hosts.Devices[role]
}

// HasHostConfig reports whether every role's MachineConfig is as a step wants it.
func (c Client) HasHostConfig(ctx context.Context, hosts migrations.HostConfig) (bool, error) {
	for _, role := range hosts.Roles {
		devices, err := c.Devices(ctx, role)
		if err != nil {
			return false, err
		}
		if !slices.Equal(devices, wantedFor(role, hosts)) {
			return false, nil
		}
	}
	return true, nil
}

// SetHostConfig creates, changes or deletes the MachineConfigs that make the hosts' MTU permanent.
func (c Client) SetHostConfig(ctx context.Context, hosts migrations.HostConfig) error {
	for _, role := range hosts.Roles {
		config := &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{Name: names.HostMTUMachineConfig(role)}}
		var err error
		if devices := wantedFor(role, hosts); len(devices) == 0 {
			err = client.IgnoreNotFound(c.Live.Delete(ctx, config))
		} else {
			_, err = controllerutil.CreateOrPatch(ctx, c.Live, config, func() error { return describeDevices(config, role, devices) })
		}
		if err != nil {
			return fmt.Errorf("writing MachineConfig %s: %w", config.Name, err)
		}
	}
	return nil
}

func describeDevices(config *mcfgv1.MachineConfig, role string, devices []migrations.Uplink) error {
	note, err := json.Marshal(uplinkNote{Uplink: devices[0], More: devices[1:]})
	if err != nil {
		return err
	}
	metav1.SetMetaDataLabel(&config.ObjectMeta, mcfgv1.MachineConfigRoleLabelKey, role)
	metav1.SetMetaDataAnnotation(&config.ObjectMeta, uplinkAnnotation, string(note))
	config.Spec.Config.Raw, err = ignitionOf(devices)
	return err
}
