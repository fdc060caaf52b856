//go:build linux

package lab

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"regexp"
	"strconv"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/vincent-petithory/dataurl"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// Uplink is every host's interface to the fabric.
	Uplink = "ens3"
	// dhcpMTU is the uplink's with no other setting.
	dhcpMTU = 1500
)

var (
	targetMTU   = regexp.MustCompile(`(?m)^Environment=TARGET_MTU=(\d+)$`)
	ethernetMTU = regexp.MustCompile(`(?m)^ethernet\.mtu=(\d+)$`)
)

type ignition struct {
	Storage struct {
		Files []struct {
			Path     string
			Contents struct{ Source string }
		}
	}
	Systemd struct {
		Units []struct {
			Name, Contents string
			Enabled        bool
		}
	}
}

func number(pattern *regexp.Regexp, text string) (n int) {
	if match := pattern.FindStringSubmatch(text); match != nil {
		n, _ = strconv.Atoi(match[1]) // the pattern allows digits alone
	}
	return n
}

// BootHost does what NetworkManager and then the MCO's mtu-migration.service do with a rendered config.
// That unit keeps the MTU it first saw on disk, in original, until a boot without it.
func BootHost(ctx context.Context, api client.Reader, config string, original *int) (Sizes, error) {
	var rendered mcfgv1.MachineConfig
	if err := api.Get(ctx, client.ObjectKey{Name: config}, &rendered); err != nil {
		return Sizes{}, err
	}
	var disk ignition
	if err := json.Unmarshal(rendered.Spec.Config.Raw, &disk); err != nil {
		return Sizes{}, err
	}
	mtu := dhcpMTU
	for _, file := range disk.Storage.Files {
		if matches, _ := path.Match("/etc/NetworkManager/conf.d/*.conf", file.Path); !matches {
			continue
		}
		contents, err := dataurl.DecodeString(file.Contents.Source)
		if err != nil {
			return Sizes{}, err
		}
		if text := string(contents.Data); strings.Contains(text, "\nmatch-device=interface-name:"+Uplink+"\n") {
			mtu = cmp.Or(number(ethernetMTU, text), mtu)
		}
	}
	for _, unit := range disk.Systemd.Units {
		if target := number(targetMTU, unit.Contents); unit.Name == "mtu-migration.service" && unit.Enabled && target != 0 {
			if *original = cmp.Or(*original, mtu); *original == target {
				return Steady(mtu), nil
			}
			return Migrating(*original, target), nil
		}
	}
	*original = 0
	return Steady(mtu), nil
}
