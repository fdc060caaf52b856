// Package networkchange defines the NetworkChange, which holds all that a command can ask for.
package networkchange

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// The header of a NetworkChange.
const (
	Group      = "cnoctl.io"
	Version    = "v1alpha1"
	APIVersion = Group + "/" + Version
	Kind       = "NetworkChange"
	Plural     = "networkchanges"
)

// NetworkChange is one change to a cluster's network. It is cluster-scoped.
type NetworkChange struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status,omitzero"`
}

// Spec is what the change asks for.
type Spec struct {
	Edit     Edit     `json:"edit"`
	Hosts    Hosts    `json:"hosts,omitzero"`
	Schedule Schedule `json:"schedule,omitzero"`
	Options  Options  `json:"options,omitzero"`
	Ticket   string   `json:"ticket,omitempty"`
	// Paused and Abort steer an object in a cluster, as cnoctl pause and cnoctl abort would.
	Paused bool `json:"paused,omitempty"`
	Abort  bool `json:"abort,omitempty"`
	// MadeFor ties the change to one cluster and one plan. Without it, the change fits any cluster.
	MadeFor *MadeFor `json:"madeFor,omitempty"`
}

// Edit holds a JSON merge patch for the spec of each Network object. Pools and the type reach both from either.
type Edit struct {
	OperatorConfig *runtime.RawExtension `json:"operatorConfig,omitempty"`
	ClusterConfig  *runtime.RawExtension `json:"clusterConfig,omitempty"`
}

// Hosts changes the hosts' own MTU.
type Hosts struct {
	MTU uint32 `json:"mtu,omitempty"`
	// Interfaces are each NAME, POOL=NAME or auto. Without any, a person makes the MTU permanent.
	Interfaces []string `json:"interfaces,omitempty"`
}

// SplitInterface reads NAME or POOL=NAME. The pool is empty for the first.
func SplitInterface(text string) (pool, device string) {
	// With no pool before it, the sign stays in the name, which is then refused.
	if pool, device, found := strings.Cut(text, "="); found && pool != "" {
		return pool, device
	}
	return "", text
}

// Schedule says when pools may reboot, in the words of the flags with the same names.
type Schedule struct {
	PoolOrder []string         `json:"poolOrder,omitempty"`
	HoldAfter []string         `json:"holdAfter,omitempty"`
	Windows   []string         `json:"windows,omitempty"`
	NodeTime  *metav1.Duration `json:"nodeTime,omitempty"`
	// Proceed names the one hold that an object's workflow may pass, as its status gives it.
	Proceed string `json:"proceed,omitempty"`
}

// Options stand for the flags with the same names, and Force for force-reset.
type Options struct {
	PauseAfterStep  bool     `json:"pauseAfterStep,omitempty"`
	FewestReboots   bool     `json:"fewestReboots,omitempty"`
	Live            bool     `json:"live,omitempty"`
	IgnoreBudgets   bool     `json:"ignoreBudgets,omitempty"`
	HostMTU         uint32   `json:"hostMTU,omitempty"`
	SkipProofs      []string `json:"skipProofs,omitempty"`
	Force           bool     `json:"force,omitempty"`
	EvenIfMigrating bool     `json:"evenIfMigrating,omitempty"`
}

// MadeFor is what the approvers of a change were shown.
type MadeFor struct {
	Cluster Cluster `json:"cluster"`
	Plan    Plan    `json:"plan"`
}

// Cluster says which cluster is meant. Its JSON form is promised.
type Cluster struct {
	// Name is the infrastructure's name, and ID the cluster version's clusterID. Plain Kubernetes has neither.
	Name    string `json:"name,omitempty"`
	ID      string `json:"id,omitempty"`
	API     string `json:"api"`
	Release string `json:"release,omitempty"`
}

func (c Cluster) String() string {
	text := c.API
	if c.Name != "" {
		text = c.Name + " at " + text
	}
	if c.Release != "" {
		text += ", release " + c.Release
	}
	return text
}

// Plan is enough of a plan to tell whether another does the same, and if not, where they part.
type Plan struct {
	Kind string `json:"kind"`
	// From is the applied spec that it starts from.
	From  *runtime.RawExtension `json:"from,omitempty"`
	Steps []Step                `json:"steps,omitempty"`
	// DirectEdits are those that need no step.
	DirectEdits []string `json:"directEdits,omitempty"`
	Pools       []Pool   `json:"pools,omitempty"`
	// Digest covers what the steps ask of the machines too.
	Digest string `json:"digest"`
}

// Step is one step of a Plan.
type Step struct {
	Summary string `json:"summary"`
	Reboots bool   `json:"reboots,omitempty"`
	// Patch leads from the spec of the step before.
	Patch  *runtime.RawExtension `json:"patch,omitempty"`
	Proofs []string              `json:"proofs,omitempty"`
}

// Pool is a machine config pool that a Plan reboots.
type Pool struct {
	Name   string `json:"name"`
	Nodes  int    `json:"nodes"`
	AtOnce int    `json:"atOnce"`
}

const longestTicket = 200

// CheckTicket refuses what is not one short line of plain text.
func CheckTicket(ticket string) error {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	switch {
	case strings.TrimSpace(ticket) == "":
		return errors.New("must not be empty")
	case len(ticket) > longestTicket:
		return fmt.Errorf("must be at most %d bytes", longestTicket)
	case !utf8.ValidString(ticket) || strings.ContainsFunc(ticket, unprintable):
		return errors.New("must be one line of plain text")
	}
	return nil
}
