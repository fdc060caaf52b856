package machines

import (
	"context"
	"encoding/json"
	"fmt"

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

// ignition is as much of an Ignition config as one file needs.
type ignition struct {
	Ignition struct {
		Version string `json:"version"`
	} `json:"ignition"`
	Storage struct {
		Files [1]struct {
			Path      string `json:"path"`
			Mode      int    `json:"mode"`
			Overwrite bool   `json:"overwrite"`
			Contents  struct {
				Source string `json:"source"`
			} `json:"contents"`
		} `json:"files"`
	} `json:"storage"`
}

func ignitionOf(file migrations.HostFile) ([]byte, error) {
	var config ignition
	config.Ignition.Version = "3.2.0"
	entry := &config.Storage.Files[0]
	entry.Path, entry.Mode, entry.Overwrite, entry.Contents.Source = file.Path, 0o600, true, "data:,"+dataurl.EscapeString(file.Contents)
	return json.Marshal(config)
}

// uplink reads the permanent setting that we made for a role; the zero value if there is none.
func (c Client) Uplink(ctx context.Context, role string) (setting migrations.Uplink, err error) {
	config, err := kube.Find[mcfgv1.MachineConfig](ctx, c.Live, "", names.HostMTUMachineConfig(role))
	if config == nil {
		return setting, err
	}
	if err := json.Unmarshal([]byte(config.Annotations[uplinkAnnotation]), &setting); err != nil {
		return setting, fmt.Errorf("annotation %s of MachineConfig %s: %w", uplinkAnnotation, config.Name, err)
	}
	return setting, nil
}

// HasHostConfig reports whether every role's MachineConfig is as a step wants it.
func (c Client) HasHostConfig(ctx context.Context, hosts migrations.HostConfig) (bool, error) {
	for _, role := range hosts.Roles {
		if setting, err := c.Uplink(ctx, role); err != nil || setting != hosts.Uplink {
			return false, err
		}
	}
	return true, nil
}

// SetHostConfig creates, changes or deletes the MachineConfigs that make the hosts' MTU permanent.
func (c Client) SetHostConfig(ctx context.Context, hosts migrations.HostConfig) error {
	for _, role := range hosts.Roles {
		config := &mcfgv1.MachineConfig{ObjectMeta: metav1.ObjectMeta{Name: names.HostMTUMachineConfig(role)}}
		var err error
		if hosts.Uplink == (migrations.Uplink{}) {
			err = client.IgnoreNotFound(c.Live.Delete(ctx, config))
		} else {
			_, err = controllerutil.CreateOrPatch(ctx, c.Live, config, func() error { return describeUplink(config, role, hosts.Uplink) })
		}
		if err != nil {
			return fmt.Errorf("writing MachineConfig %s: %w", config.Name, err)
		}
	}
	return nil
}

func describeUplink(config *mcfgv1.MachineConfig, role string, uplink migrations.Uplink) error {
	setting, err := json.Marshal(uplink)
	if err != nil {
		return err
	}
	metav1.SetMetaDataLabel(&config.ObjectMeta, mcfgv1.MachineConfigRoleLabelKey, role)
	metav1.SetMetaDataAnnotation(&config.ObjectMeta, uplinkAnnotation, string(setting))
	config.Spec.Config.Raw, err = ignitionOf(uplink.File())
	return err
}
