//go:build packets && linux

package packets_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path"
	"regexp"
	"strconv"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/vincent-petithory/dataurl"
	"gopkg.in/gcfg.v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	uplink = "ens3"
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

// bootHost does what NetworkManager and then the MCO's mtu-migration.service do with a rendered config.
// That unit keeps the MTU it first saw on disk, in original, until a boot without it.
func bootHost(ctx context.Context, api client.Reader, config string, original *int) (sizes, error) {
	var rendered mcfgv1.MachineConfig
	if err := api.Get(ctx, client.ObjectKey{Name: config}, &rendered); err != nil {
		return sizes{}, err
	}
	var disk ignition
	if err := json.Unmarshal(rendered.Spec.Config.Raw, &disk); err != nil {
		return sizes{}, err
	}
	mtu := dhcpMTU
	for _, file := range disk.Storage.Files {
		if matches, _ := path.Match("/etc/NetworkManager/conf.d/*.conf", file.Path); !matches {
			continue
		}
		contents, err := dataurl.DecodeString(file.Contents.Source)
		if err != nil {
			return sizes{}, err
		}
		if text := string(contents.Data); strings.Contains(text, "\nmatch-device=interface-name:"+uplink+"\n") {
			mtu = cmp.Or(number(ethernetMTU, text), mtu)
		}
	}
	for _, unit := range disk.Systemd.Units {
		if target := number(targetMTU, unit.Contents); unit.Name == "mtu-migration.service" && unit.Enabled && target != 0 {
			if *original = cmp.Or(*original, mtu); *original == target {
				return sizes{mtu, mtu}, nil
			}
			return sizes{accepts: max(*original, target), sends: min(*original, target)}, nil
		}
	}
	*original = 0
	return sizes{mtu, mtu}, nil
}

// startPlugin reads ovnkube.conf with the library that OVN-Kubernetes uses, and exits where it would.
func startPlugin(ctx context.Context, api client.Reader, host sizes) (sizes, error) {
	var cm corev1.ConfigMap
	if err := api.Get(ctx, client.ObjectKey{Namespace: "openshift-ovn-kubernetes", Name: "ovnkube-config"}, &cm); err != nil {
		return sizes{}, err
	}
	var conf struct {
		Default struct {
			MTU      int `gcfg:"mtu"`
			Routable int `gcfg:"routable-mtu"`
		}
	}
	if err := gcfg.FatalOnly(gcfg.ReadStringInto(&conf, cm.Data["ovnkube.conf"])); err != nil {
		return sizes{}, err
	}
	const geneveHeaders = 58
	if conf.Default.MTU+geneveHeaders > host.accepts {
		return sizes{}, errors.New("OVN-Kubernetes would exit: the host's MTU is too small for the overlay's")
	}
	return sizes{accepts: conf.Default.MTU, sends: cmp.Or(conf.Default.Routable, conf.Default.MTU)}, nil
}
