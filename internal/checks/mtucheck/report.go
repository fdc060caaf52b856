// Package mtucheck measures the MTUs of hosts, of pods and of the paths between them, and names the odd node out.
//
// A Survey runs the probe pods. Judge is pure.
//
// The probe is a shell script in OVN-Kubernetes' image, because that is on every node even in a disconnected cluster,
// and ours is not deployed beside stock.
package mtucheck

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
)

// Report is the outcome of a check. Its JSON form is promised.
type Report struct {
	// OK is true if no finding is a blocker.
	OK       bool     `json:"ok"`
	Expected Expected `json:"expected"`
	// HostMTU is the most that every host can send; 0 unless all were measured.
	HostMTU int `json:"hostMTU,omitempty"`
	// Findings has the blockers first.
	Findings []nodetask.Finding `json:"findings"`
	Measurement
}

// Expected is what the configuration says.
type Expected struct {
	// PodMTU and PodRouteMTU are 0 if the plugin publishes no MTU.
	PodMTU      int `json:"podMTU"`
	PodRouteMTU int `json:"podRouteMTU"`
	Overhead    int `json:"overhead"`
	// Changing is true while nodes may rightly differ from these.
	Changing bool `json:"changing,omitempty"`
}

// Measurement is what the probes found.
type Measurement struct {
	nodetask.Coverage
	Nodes []Node `json:"nodes"`
}

// Node is one node's figures. If Host or Pod is nil, Error says why.
type Node struct {
	Name  string    `json:"name"`
	Host  *Endpoint `json:"host,omitempty"`
	Pod   *Endpoint `json:"pod,omitempty"`
	Error string    `json:"error,omitempty"`
}

// Endpoint is a host or a new pod. It accepts packets up to MTU, and sends them up to RouteMTU.
type Endpoint struct {
	Interface string `json:"interface"`
	MTU       int    `json:"mtu"`
	RouteMTU  int    `json:"routeMTU"`
	Paths     []Path `json:"paths"`
}

// Path leads to the same kind of endpoint on another node.
type Path struct {
	To string `json:"to"`
	// Sends is the route's MTU, or less if a router reported a limit.
	Sends int `json:"sends"`
	// Carries is the largest packet that was answered; 0 if none was.
	Carries int `json:"carries"`
}

// Widest returns the most that any path carries, or 0.
func (e *Endpoint) Widest() (widest int) {
	for _, path := range e.Paths {
		widest = max(widest, path.Carries)
	}
	return widest
}

// parse reads what probe.sh wrote, which must have a path to each of the peers: node names by address.
func parse(lines [][]string, peers map[string]string) (*Endpoint, error) {
	e := &Endpoint{Paths: []Path{}}
	for _, fields := range lines {
		line := strings.Join(fields, " ")
		var kind, name string
		var first, second int
		_, err := fmt.Sscanf(line, "%s %s %d %d", &kind, &name, &first, &second)
		switch {
		case err == nil && kind == "interface":
			e.Interface, e.MTU, e.RouteMTU = name, first, second
		case err == nil && kind == "path" && peers[name] != "":
			e.Paths = append(e.Paths, Path{To: peers[name], Sends: first, Carries: second})
		default:
			return nil, fmt.Errorf("reported %.60q, which is not a measurement", line)
		}
	}
	if e.MTU <= 0 || e.RouteMTU <= 0 || len(e.Paths) != len(peers) {
		return nil, errors.New("left an incomplete report")
	}
	slices.SortFunc(e.Paths, func(a, b Path) int { return strings.Compare(a.To, b.To) })
	return e, nil
}
