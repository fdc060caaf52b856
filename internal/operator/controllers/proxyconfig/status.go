package proxyconfig

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"
)

const everything = "*"

// check returns what is wrong with a spec. It never quotes a proxy's URL, which may hold a password.
func check(spec configv1.ProxySpec) error {
	switch {
	case spec.HTTPProxy == "" && spec.HTTPSProxy == "" && spec.NoProxy != "":
		return errors.New("spec.noProxy is set without httpProxy or httpsProxy")
	case spec.HTTPProxy != "" && !isURL(spec.HTTPProxy, "http"):
		return errors.New("spec.httpProxy must be a URL such as http://proxy.example.com:3128")
	case spec.HTTPSProxy != "" && !isURL(spec.HTTPSProxy, "http", "https"):
		return errors.New("spec.httpsProxy must be an http or https URL such as http://proxy.example.com:3128")
	case spec.NoProxy == "" || spec.NoProxy == everything:
		return nil
	}
	for entry := range strings.SplitSeq(spec.NoProxy, ",") {
		if !isDestination(strings.TrimSpace(entry)) {
			return fmt.Errorf("spec.noProxy has %q, which is not a lower-case domain, an address or a CIDR", entry)
		}
	}
	return nil
}

func isURL(text string, schemes ...string) bool {
	u, err := url.ParseRequestURI(text)
	if err != nil || !slices.Contains(schemes, u.Scheme) || u.Hostname() == "" {
		return false
	}
	if u.Port() == "" {
		return true
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	return err == nil && port > 0
}

func isDestination(entry string) bool {
	_, _, err := net.ParseCIDR(entry)
	domain := strings.TrimSuffix(strings.TrimPrefix(entry, "."), ".")
	return err == nil || net.ParseIP(entry) != nil || len(validation.IsDNS1123Subdomain(domain)) == 0
}

// facts are what the cluster adds to noProxy.
type facts struct {
	infrastructure configv1.InfrastructureStatus
	network        configv1.NetworkStatus
	installConfig  string
}

// noProxy must equal stock's to the byte, spaces included: a change to it reboots every node.
func noProxy(user string, f facts) (string, error) {
	machines, err := machineNetworks(f.installConfig)
	if err != nil {
		return "", err
	}
	internal, err := url.Parse(f.infrastructure.APIServerInternalURL)
	if err != nil || internal.Hostname() == "" {
		return "", fmt.Errorf("the infrastructure's apiServerInternalURI %q names no host", f.infrastructure.APIServerInternalURL)
	}
	direct := sets.New(slices.Concat(
		[]string{"127.0.0.1", "localhost", ".svc", ".cluster.local", internal.Hostname()},
		machines, f.network.ServiceNetwork, platformHosts(f.infrastructure.PlatformStatus), strings.Split(user, ","),
	)...)
	for _, pods := range f.network.ClusterNetwork {
		direct.Insert(pods.CIDR)
	}
	if f.infrastructure.ControlPlaneTopology == configv1.ExternalTopologyMode {
		direct.Insert(".hypershift.local")
	}
	return strings.Join(sets.List(direct.Delete("")), ","), nil
}

func machineNetworks(installConfig string) ([]string, error) {
	var config struct {
		Networking struct {
			MachineCIDR    string `json:"machineCIDR"`
			MachineNetwork []struct {
				CIDR string `json:"cidr"`
			} `json:"machineNetwork"`
		} `json:"networking"`
	}
	if err := yaml.Unmarshal([]byte(installConfig), &config); err != nil {
		return nil, fmt.Errorf("reading the install config: %w", err)
	}
	cidrs := []string{config.Networking.MachineCIDR}
	for _, network := range config.Networking.MachineNetwork {
		cidrs = append(cidrs, network.CIDR)
	}
	// The whole address space would turn the proxy off.
	cidrs = slices.DeleteFunc(cidrs, func(cidr string) bool { return cidr == "" || cidr == "0.0.0.0/0" })
	for _, cidr := range cidrs {
		if _, _, err := net.ParseCIDR(cidr); err != nil {
			return nil, fmt.Errorf("reading the install config's machine networks: %w", err)
		}
	}
	return cidrs, nil
}

// platformHosts are a cloud's own services and node names, which no proxy can reach.
func platformHosts(platform *configv1.PlatformStatus) []string {
	if platform == nil {
		return nil
	}
	hosts := []string{"169.254.169.254"}
	switch platform.Type {
	case configv1.AWSPlatformType:
		if aws := platform.AWS; aws != nil && aws.Region == "us-east-1" {
			hosts = append(hosts, ".ec2.internal")
		} else if aws != nil {
			hosts = append(hosts, "."+aws.Region+".compute.internal")
		}
	case configv1.AzurePlatformType:
		if azure := platform.Azure; azure != nil && azure.CloudName != configv1.AzurePublicCloud {
			hosts = append(hosts, "168.63.129.16")
			if azure.CloudName == configv1.AzureStackCloud {
				hosts = append(hosts, azure.ARMEndpoint)
			}
		}
	case configv1.GCPPlatformType:
		hosts = append(hosts, "metadata", "metadata.google.internal", "metadata.google.internal.")
	case configv1.OpenStackPlatformType:
	default:
		return nil
	}
	return hosts
}
