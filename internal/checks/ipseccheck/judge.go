package ipseccheck

import (
	"fmt"
	"time"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/names"
)

// The causes of a Finding, beside those that nodetask gives.
const (
	AssociationsMissing = names.CauseAssociationsMissing // some node cannot be reached through ESP
	ClearGeneve         = names.CauseClearGeneve         // pods' traffic leaves unencrypted, or would
	NoESPTraffic        = names.CauseNoESPTraffic        // the counters stood still
	NotCaptured         = names.CauseNotCaptured         // the wire could not be watched
	NoCertificate       = names.CauseNoCertificate       // the node cannot prove who it is
	CertificateExpired  = names.CauseCertificateExpired  // nor can it with this one
	CertificateExpiring = names.CauseCertificateExpiring // restarting the node's IPsec pod would renew it
)

// renewalWindow is how near its end a certificate must be for a starting IPsec pod to ask for a new one.
const renewalWindow = 15770000 * time.Second

const (
	readLog    = "read the log of the node's ovn-ipsec pod in " + names.OVNNamespace
	restartPod = "delete the node's ovn-ipsec pod in " + names.OVNNamespace + ", which asks for a new certificate as it starts"
)

// Judge asks of every node that all its tunnels are encrypted and in use.
func Judge(m Measurement, now time.Time) Report {
	var findings nodetask.Findings
	for _, node := range m.Nodes {
		if node.State == nil {
			findings.AddSilent(node.Name, node.Error)
			continue
		}
		judgeTunnels(&findings, node.Name, node.State)
		judgeCertificate(&findings, node.Name, node.State.CertificateExpires, now)
	}
	findings.AddWindows(m.Coverage, "their traffic is not encrypted")
	report := Report{Findings: findings.List(), Measurement: m}
	report.OK = len(nodetask.Blockers(report.Findings)) == 0
	return report
}

func judgeTunnels(findings *nodetask.Findings, node string, state *State) {
	// A single node has no tunnel.
	if state.Expected == 0 {
		return
	}
	// After a lost exchange, Libreswan takes a minute to try afresh.
	const openPorts = "if IPsec has only just started there, allow it two minutes; otherwise " +
		"let ESP and UDP ports 500 and 4500 through between nodes, and " + readLog
	const openESP = "let ESP, which is IP protocol 50, through between nodes"
	switch {
	case state.Up == 0:
		findings.Add(nodetask.Blocker, AssociationsMissing, "no security association is up", openPorts, node)
	case state.Up < state.Expected:
		findings.Add(nodetask.Blocker, AssociationsMissing,
			fmt.Sprintf("%d of %d security associations are up; the rest are with %s", state.Up, state.Expected, names.Few(state.Missing)),
			openPorts, node)
	case state.Sent == 0:
		findings.Add(nodetask.Blocker, NoESPTraffic, "no ESP packet was sent", readLog, node)
	case state.Received == 0:
		findings.Add(nodetask.Blocker, NoESPTraffic, "ESP packets were sent, but none arrived", openESP, node)
	case len(state.Unanswered) > 0:
		// The sums hide a node whose own ESP is dropped as it leaves, and a firewall between two groups of nodes.
		for _, peer := range state.Unanswered {
			findings.Add(nodetask.Blocker, NoESPTraffic, "pings were sent through ESP to "+peer+", but no ESP packet came back",
				openESP+", and ICMP echo to ovn-k8s-mp0", node)
		}
	}
	switch {
	case state.Clear != nil && *state.Clear > 0:
		findings.Add(nodetask.Blocker, ClearGeneve, "Geneve packets left unencrypted", readLog, node)
	case state.Unprotected > 0:
		findings.Add(nodetask.Blocker, ClearGeneve,
			fmt.Sprintf("no policy demands encryption towards %d of the other nodes", state.Unprotected), readLog, node)
	case state.Clear == nil:
		findings.Add(nodetask.Warning, NotCaptured, "the policies demand encryption, but tcpdump could not watch the wire",
			"pass --image, with one that has tcpdump", node)
	}
}

func judgeCertificate(findings *nodetask.Findings, node string, expires, now time.Time) {
	day := expires.UTC().Format(time.DateOnly)
	switch {
	case expires.IsZero():
		findings.Add(nodetask.Blocker, NoCertificate, "there is no IPsec certificate", readLog, node)
	case !now.Before(expires):
		findings.Add(nodetask.Blocker, CertificateExpired, "the IPsec certificate expired on "+day, restartPod, node)
	case expires.Sub(now) < renewalWindow:
		findings.Add(nodetask.Warning, CertificateExpiring, "the IPsec certificate expires on "+day, restartPod, node)
	}
}
