package plugincheck

import (
	"strings"

	"github.com/cnoctl/cnoctl/internal/checks/pluginprobe"
)

const (
	onOneNode    = "between pods on one node"
	betweenNodes = "between pods on two nodes"
)

func (f *Facts) mtuHolds(published int) outcome {
	report, why := f.reportOf(ownClient())
	switch far := f.reaches(ownClient(), toFar, betweenNodes); {
	case report == nil:
		return unchecked("for the MTU: %s", why.message)
	case published == 0:
		return unchecked("no MTU is published")
	case report.MTU != published:
		return fail("a pod's interface has MTU %d, and the status says %d", report.MTU, published)
	case far.result != Pass:
		return unchecked("no packet crosses nodes; see check 9")
	case report.Attempts[toFar].Progress < pluginprobe.Complete:
		return fail("small packets cross nodes, but those that fill MTU %d do not", published)
	}
	return f.acrossNodes(pass("pods have MTU %d, and full-size packets cross nodes", published))
}

func podsReachPods(f *Facts) outcome {
	return all(f.withoutNAT(toNear, onOneNode), f.acrossNodes(f.withoutNAT(toFar, betweenNodes)))
}

func (f *Facts) withoutNAT(target, what string) outcome {
	found := f.reaches(ownClient(), target, what)
	if found.result != Pass {
		return found
	}
	if report, _ := f.reportOf(ownClient()); report.Attempts[target].Peer != report.Address {
		return fail("%s, the server saw %s and not the client's %s", what, report.Attempts[target].Peer, report.Address)
	}
	return pass("no NAT %s", what)
}

func servicesWork(f *Facts) outcome {
	byName := f.resolves(ownClient())
	if byName.result == Pass {
		byName = f.throughFar(ownClient(), toServiceName, "to a Service by its name")
	}
	return all(f.oneProxy(), f.throughFar(ownClient(), toServiceIP, "to a Service by its address"), byName)
}

func (f *Facts) resolves(p probe) outcome {
	attempt, why := f.attempt(p, toServiceName)
	if attempt == nil {
		return why
	}
	if attempt.Progress == pluginprobe.Unresolved {
		return fail("%s cannot resolve a Service's name: %s", p, attempt.Error)
	}
	return pass("pods resolve a Service's name")
}

func namesResolve(f *Facts) outcome { return f.resolves(ownClient()) }

func portsOpen(f *Facts) outcome {
	near, far := f.reaches(ownClient(), toNear, onOneNode), f.reaches(ownClient(), toFar, betweenNodes)
	if far.result == Fail && near.result != Pass {
		return unchecked("pods do not reach each other even on one node; see check 9")
	}
	return f.acrossNodes(far)
}

// The tenancy models.
const (
	byPolicy    = "NetworkPolicy is enforced"
	byNamespace = "namespaces are isolated from each other"
	notAtAll    = "nothing keeps tenants apart: NetworkPolicies are stored and ignored"
)

// tenancyKnown passes with the model as its message.
func tenancyKnown(f *Facts) outcome {
	if own := f.reaches(ownClient(), toFar, betweenNodes); own.result == Fail {
		return unchecked("pods do not reach each other even in one namespace; see check 9")
	} else if own.result != Pass {
		return own
	}
	var reached [3]bool
	for i, target := range []string{toFar, toDenied, toAllowed} {
		found := f.reaches(otherClient(), target, "")
		if found.result == NotCheckable {
			return found
		}
		reached[i] = found.result == Pass
	}
	switch open, denied, allowed := reached[0], reached[1], reached[2]; {
	case open && denied && allowed:
		return pass(notAtAll)
	case open && !denied && allowed:
		return pass(byPolicy)
	case !open && !denied:
		return pass(byNamespace)
	case open && !allowed:
		return fail("a NetworkPolicy that allows another namespace keeps it out")
	}
	return fail("another namespace reaches a pod that a NetworkPolicy closes, and not one that is open")
}

func namespacesJoin(f *Facts) outcome {
	switch model := tenancyKnown(f); {
	case model.result == Fail:
		return unchecked("the tenancy model is not known; see check 12")
	case model.result == NotCheckable:
		return model
	case model.message != byNamespace:
		return pass("namespaces are not isolated, so there is nothing to join")
	}
	found := f.reaches(joinedClient(), toFar, "from namespace "+joinedNamespace+" to "+ownNamespace)
	if found.result == Fail && !f.options.Joined {
		return unchecked("join namespace %s to %s by the vendor's means, create %s again, and pass --joined", joinedNamespace,
			ownNamespace, joinedClient())
	}
	return found
}

func infrastructureReached(f *Facts) outcome {
	var parts []outcome
	for _, tenant := range []probe{ownClient(), otherClient()} {
		parts = append(parts, f.resolves(tenant),
			f.throughFar(tenant, toRoute, "from "+tenant.namespace+" through the router to a pod"))
		// Many clusters have no registry.
		if attempt, _ := f.attempt(tenant, toRegistry); attempt != nil {
			parts = append(parts, f.reaches(tenant, toRegistry, "from "+tenant.namespace+" to the registry"))
		}
	}
	return all(parts...)
}

func hostsReachPods(f *Facts) outcome {
	const local, remote = "from a host to its own pods", "from a host to another node's pods"
	return f.acrossNodes(all(
		f.reaches(nearHost(), toNear, local), f.reaches(nearHost(), toFar, remote),
		f.reaches(farHost(), toFar, local), f.reaches(farHost(), toNear, remote),
	))
}

func outsideReached(f *Facts) outcome {
	return f.reaches(ownClient(), toOutside, "from a pod to the outside address")
}

// buildsReachOutside goes by a tenant's ordinary namespace, where builds run as pods.
func buildsReachOutside(f *Facts) outcome {
	return f.reaches(otherClient(), toOutside, "from a tenant's pod, such as a build is, to the outside address")
}

func hostNetworkHonoured(f *Facts) outcome {
	return all(f.hostPodsHaveNodeAddresses(), f.throughFar(nearHost(), toRoute, "from a host through the router to a pod"))
}

func hostPortWorks(f *Facts) outcome {
	return f.acrossNodes(f.throughFar(nearHost(), toHostPort, "to a pod's host port on another node"))
}

func interfacesUnmanaged(f *Facts) outcome {
	return all(each([]probe{nearHost(), farHost()}, func(p probe) outcome {
		report, why := f.reportOf(p)
		if report == nil {
			return why
		}
		switch node, found := f.pod(p.namespace, p.name).Spec.NodeName, report.Interfaces; {
		case found == nil:
			return unchecked("needs the names of the plugin's interfaces: make the probes with --interfaces")
		case found.Matched == 0:
			return unchecked("no interface of node %s matches --interfaces", node)
		case len(found.Managed) > 0:
			return fail("on node %s it manages %s", node, strings.Join(found.Managed, ", "))
		default:
			return pass("on node %s it manages none of %d", node, found.Matched)
		}
	})...)
}
