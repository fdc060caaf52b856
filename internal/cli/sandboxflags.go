package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox/release"
)

// releaseFlag is a minor version of OpenShift that the sandbox knows, or empty.
type releaseFlag string

func (r *releaseFlag) String() string { return string(*r) }
func (*releaseFlag) Type() string     { return "4.N" }

func (r *releaseFlag) Set(text string) error {
	for minor := release.Oldest; minor <= release.Newest; minor++ {
		if text == fmt.Sprintf("4.%d", minor) {
			*r = releaseFlag(text)
			return nil
		}
	}
	return fmt.Errorf("must be a release from 4.%d to 4.%d, such as 4.16", release.Oldest, release.Newest)
}

// platformFlag takes a platform's name in any case.
type platformFlag configv1.PlatformType

func (p *platformFlag) String() string { return string(*p) }
func (*platformFlag) Type() string     { return "name" }

func (p *platformFlag) Set(text string) error {
	var names []string
	for _, platform := range []configv1.PlatformType{
		configv1.AWSPlatformType, configv1.AzurePlatformType, configv1.BareMetalPlatformType, configv1.ExternalPlatformType,
		configv1.GCPPlatformType, configv1.IBMCloudPlatformType, configv1.KubevirtPlatformType, configv1.NonePlatformType,
		configv1.NutanixPlatformType, configv1.OpenStackPlatformType, configv1.PowerVSPlatformType, configv1.VSpherePlatformType,
	} {
		if strings.EqualFold(text, string(platform)) {
			*p = platformFlag(platform)
			return nil
		}
		names = append(names, string(platform))
	}
	return fmt.Errorf("must be one of %s", strings.Join(names, ", "))
}

// poolsFlag counts the nodes of each custom pool. It takes one pool each time it is given.
type poolsFlag map[string]int

func (poolsFlag) Type() string { return "NAME=N" }

func (p poolsFlag) String() string {
	var pools []string
	for _, name := range slices.Sorted(maps.Keys(p)) {
		pools = append(pools, fmt.Sprintf("%s=%d", name, p[name]))
	}
	return strings.Join(pools, " ")
}

func (p poolsFlag) Set(text string) error {
	name, count, _ := strings.Cut(text, "=")
	nodes, err := strconv.ParseUint(count, 10, 16)
	if err != nil {
		return errors.New("must be a pool's name and its number of nodes, such as infra=2")
	}
	if _, given := p[name]; given {
		return fmt.Errorf("pool %q is given twice", name)
	}
	p[name] = int(nodes)
	return nil
}
