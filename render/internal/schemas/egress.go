package schemas

// namedDefault is the metadata of a kind of which ovnkube reads one object in each namespace.
func namedDefault() schema { return object(fields{"name": matching("^default$")}) }

func protocol() schema { return oneOf("TCP", "UDP", "SCTP") }

func egressIP() schema {
	return root(fields{
		"spec":   object(fields{"egressIPs": listOf(address()), "namespaceSelector": selector(), "podSelector": selector()}, "egressIPs", "namespaceSelector"),
		"status": object(fields{"items": listOf(object(fields{"egressIP": text(), "node": text()}, "egressIP", "node"))}),
	}, "spec")
}

func egressFirewall() schema {
	const label = `[-A-Za-z0-9]+`
	rule := object(fields{
		"type": oneOf("Allow", "Deny"),
		"to": object(fields{
			"cidrSelector": cidr(), "nodeSelector": selector(), "dnsName": matching(`^(\*\.)?` + label + `(\.` + label + `)*\.?$`),
		}).exactlyOne(),
		"ports": listOf(object(fields{"protocol": protocol(), "port": integer(1, 65535)}, "protocol", "port")),
	}, "type", "to")
	return root(fields{
		"metadata": namedDefault(),
		"spec":     object(fields{"egress": listOf(rule)}, "egress"),
		"status":   object(fields{"status": text(), "messages": setOf(text())}),
	}, "spec")
}

func egressQoS() schema {
	rule := object(fields{"dscp": integer(0, 63), "dstCIDR": cidr(), "podSelector": selector()}, "dscp")
	return root(fields{
		"metadata": namedDefault(),
		"spec":     object(fields{"egress": listOf(rule)}, "egress"),
		"status":   object(fields{"status": text(), "conditions": conditions()}),
	})
}

func egressService() schema {
	return root(fields{
		"spec":   object(fields{"sourceIPBy": oneOf("LoadBalancerIP", "Network"), "nodeSelector": selector(), "network": text()}),
		"status": object(fields{"host": text()}),
	})
}
