// Package ipseccheck shows whether the traffic between nodes is really encrypted.
//
// A Survey runs the pods. Judge is pure.
package ipseccheck

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
)

// Report is the outcome of a check. Its JSON form is promised.
type Report struct {
	// OK is true if no finding is a blocker.
	OK bool `json:"ok"`
	// Findings has the blockers first.
	Findings []nodetask.Finding `json:"findings"`
	Measurement
}

// Measurement is what the pods found.
type Measurement struct {
	nodetask.Coverage
	Nodes []Node `json:"nodes"`
}

// Node is one node's answer. If State is nil, Error says why.
type Node struct {
	Name  string `json:"name"`
	State *State `json:"state,omitempty"`
	Error string `json:"error,omitempty"`
}

// State is what a node's kernel holds for the Geneve tunnels, and what it did during a watch of a few seconds.
type State struct {
	// Up counts the security associations that exist, of those Expected: one each way for every other node.
	Up       int `json:"up"`
	Expected int `json:"expected"`
	// Missing names up to 20 of the nodes that lack one.
	Missing []string `json:"missing,omitempty"`
	// Unprotected counts the nodes to which no policy keeps Geneve from going in the clear.
	Unprotected int `json:"unprotected"`
	// Sent and Received count ESP packets.
	Sent     int `json:"sent"`
	Received int `json:"received"`
	// Unanswered names the nodes that were pinged through ESP, and from which no ESP packet arrived.
	Unanswered []string `json:"-"`
	// Clear counts the Geneve packets that left unencrypted, up to 100. It is nil if none could be captured.
	Clear *int `json:"clear,omitempty"`
	// CertificateExpires is zero if the node has no certificate.
	CertificateExpires time.Time `json:"certificateExpires,omitzero"`
}

// parse reads what ipsec.sh wrote. The peers are node names by address.
func parse(lines [][]string, peers map[string]string) (*State, error) {
	state := &State{}
	seen := map[string]bool{}
	for _, fields := range lines {
		if !state.read(fields[0], fields[1:], peers) {
			return nil, fmt.Errorf("reported %.60q, which is not a measurement", strings.Join(fields, " "))
		}
		seen[fields[0]] = true
	}
	whole := seen["associations"] && seen["unprotected"] && seen["esp"] && seen["clear"] && seen["certificate"]
	if !whole || state.Expected != 2*len(peers) {
		return nil, errors.New("left an incomplete report")
	}
	return state, nil
}

// read takes in one line, and reports whether it made sense.
func (s *State) read(word string, rest []string, peers map[string]string) bool {
	value := strings.Join(rest, " ")
	switch word {
	case "associations":
		return readCounts(rest, &s.Up, &s.Expected)
	case "missing":
		s.Missing = append(s.Missing, peers[value])
		return peers[value] != ""
	case "unanswered":
		s.Unanswered = append(s.Unanswered, peers[value])
		return peers[value] != ""
	case "unprotected":
		return readCounts(rest, &s.Unprotected)
	case "esp":
		return readCounts(rest, &s.Sent, &s.Received)
	case "clear":
		if value == "unknown" {
			return true
		}
		s.Clear = new(0)
		return readCounts(rest, s.Clear)
	case "certificate":
		if value == "none" {
			return true
		}
		seconds, err := strconv.ParseInt(value, 10, 64)
		s.CertificateExpires = time.Unix(seconds, 0).UTC()
		return err == nil
	}
	return false
}

func readCounts(fields []string, into ...*int) bool {
	if len(fields) != len(into) {
		return false
	}
	for i, field := range fields {
		count, err := strconv.Atoi(field)
		if err != nil || count < 0 {
			return false
		}
		*into[i] = count
	}
	return true
}
