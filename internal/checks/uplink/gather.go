package uplink

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/checks/hostcheck"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

// Gather fills in the hosts and the policies. A survey, which may be nil, outranks NMState's reports.
func (f *Facts) Gather(ctx context.Context, from client.Reader, survey *hostcheck.Measurement) error {
	states, err := list[nodeNetworkState](ctx, from, "nmstate.io/v1beta1", "NodeNetworkState")
	if err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	f.Hosts = map[string]Host{}
	for _, state := range states {
		if host, whole := state.Status.CurrentState.host(); whole {
			f.Hosts[state.Name] = host
		}
	}
	if survey != nil {
		f.addSurvey(*survey)
	}
	policies, err := list[configurationPolicy](ctx, from, "nmstate.io/v1", "NodeNetworkConfigurationPolicy")
	if f.PoliciesUnread = apierrors.IsForbidden(err); f.PoliciesUnread {
		return nil
	}
	for _, policy := range policies {
		f.Policies = append(f.Policies, policy.digest())
	}
	return err
}

func (f *Facts) addSurvey(survey hostcheck.Measurement) {
	for _, node := range survey.Nodes {
		if node.Host == nil {
			continue
		}
		host := *node.Host
		if reported, found := f.Hosts[node.Name]; found && host.Others == nil {
			host.Others = reported.Others
		}
		f.Hosts[node.Name] = Host{Host: &host, ProfilesKnown: host.Unread == ""}
	}
}

// list reads the objects of a kind that need not be installed.
func list[T any](ctx context.Context, from client.Reader, apiVersion, kind string) ([]T, error) {
	listed := &unstructured.UnstructuredList{}
	listed.SetAPIVersion(apiVersion)
	listed.SetKind(kind + "List")
	if err := from.List(ctx, listed); err != nil && !kube.Absent(err) {
		return nil, fmt.Errorf("listing %s objects: %w", kind, err)
	}
	items := make([]T, len(listed.Items))
	for i, item := range listed.Items {
		data, err := item.MarshalJSON()
		if err == nil {
			err = json.Unmarshal(data, &items[i])
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s %s: %w", kind, item.GetName(), err)
		}
	}
	return items, nil
}

type configurationPolicy struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		NodeSelector map[string]string `json:"nodeSelector"`
		DesiredState struct {
			Interfaces []struct {
				Name  string `json:"name"`
				State string `json:"state"`
				// A number may be quoted, or be a template that copies the present value.
				MTU intstr.IntOrString `json:"mtu"`
			} `json:"interfaces"`
		} `json:"desiredState"`
	} `json:"spec"`
}

func (p configurationPolicy) digest() Policy {
	policy := Policy{Name: p.Name, Nodes: p.Spec.NodeSelector}
	for _, device := range p.Spec.DesiredState.Interfaces {
		if mtu := device.MTU.IntValue(); mtu > 0 && device.State != "absent" {
			policy.MTUs = append(policy.MTUs, PolicyMTU{Device: device.Name, MTU: uint32(mtu)})
		}
	}
	return policy
}

type nodeNetworkState struct {
	metav1.ObjectMeta `json:"metadata"`
	Status            struct {
		CurrentState networkState `json:"currentState"`
	} `json:"status"`
}

type networkState struct {
	Interfaces []link `json:"interfaces"`
}

// link is one interface as NMState reports it.
type link struct {
	Name       string `json:"name"`
	Type       string `json:"type"`
	MTU        int    `json:"mtu"`
	MaxMTU     int    `json:"max-mtu"`
	Controller string `json:"controller"`
	VLAN       struct {
		Parent string `json:"base-iface"`
	} `json:"vlan"`
	Bond struct {
		Ports []string `json:"port"`
	} `json:"link-aggregation"`
	Bridge struct {
		Ports []struct {
			Name string `json:"name"`
		} `json:"port"`
	} `json:"bridge"`
}

// find returns the device of that name. An Open vSwitch bridge is none, and shares its name with its interface.
func (s networkState) find(name string) *link {
	i := slices.IndexFunc(s.Interfaces, func(l link) bool { return l.Name == name && l.Type != "ovs-bridge" })
	if i < 0 {
		return nil
	}
	return &s.Interfaces[i]
}

// lower names a VLAN's parent, or the ports of a bond or bridge. Patch ports and the bridge's own are left out.
func (s networkState) lower(name string) []string {
	var found []string
	for _, l := range s.Interfaces {
		if l.Controller == name {
			found = append(found, l.Name)
		}
		if l.Name != name {
			continue
		}
		found = append(append(found, l.VLAN.Parent), l.Bond.Ports...)
		for _, port := range l.Bridge.Ports {
			found = append(found, port.Name)
		}
	}
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(lower string) bool {
		l := s.find(lower)
		return l == nil || l.Type == "ovs-interface" || lower == name
	})
}

// host returns the devices from br-ex down, and false unless the report shows them all.
func (s networkState) host() (Host, bool) {
	host := Host{Host: &hostcheck.Host{Bridge: hostcheck.ConfigureOVS, Uplinks: s.lower(names.ExternalBridge)}}
	if len(host.Uplinks) == 0 || s.find(names.ExternalBridge) == nil {
		return Host{}, false
	}
	kinds := map[string]string{"ovs-interface": hostcheck.OVS, "linux-bridge": hostcheck.LinuxBridge}
	for queue := []string{names.ExternalBridge}; len(queue) > 0; queue = queue[1:] {
		l := s.find(queue[0])
		device := hostcheck.Device{Name: l.Name, Kind: cmp.Or(kinds[l.Type], l.Type), MTU: l.MTU, MaxMTU: l.MaxMTU, Lower: s.lower(l.Name)}
		loops, lacksParent := host.Device(l.Name) != nil, device.Kind == hostcheck.VLAN && len(device.Lower) == 0
		if loops || lacksParent {
			return Host{}, false
		}
		host.Devices, queue = append(host.Devices, device), append(queue, device.Lower...)
	}
	host.Others = []string{}
	for _, l := range s.Interfaces {
		if host.Device(l.Name) == nil {
			host.Others = append(host.Others, l.Name)
		}
	}
	return host, true
}
