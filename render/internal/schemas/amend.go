package schemas

import "strings"

// amended corrects a generated schema where the Go types say more, or less, than the operands do.
func amended(kind string, s schema) schema {
	switch kind {
	case "NetworkAttachmentDefinition":
		// Without a config, Multus reads the node's file of the same name.
		s.Required = nil
		return s.at("spec", func(spec schema) schema {
			spec.Required = nil
			return spec
		})
	case "AdminNetworkPolicy", "BaselineAdminNetworkPolicy":
		for _, ports := range []string{"spec.ingress.ports", "spec.egress.ports"} {
			s = s.at(ports+".portNumber", withProtocol).at(ports+".portRange", withProtocol)
		}
		return s.at("spec.egress", withoutDomainNames).at("spec.egress.to.networks", func(schema) schema { return networkCIDR() })
	case "MultiNetworkPolicy":
		return s.at("spec.ingress.ports", withProtocol).at("spec.egress.ports", withProtocol)
	}
	return s
}

// withProtocol keeps out a port that would match no packet, which makes a Deny rule allow.
func withProtocol(port schema) schema { return port.with("protocol", protocol().byDefault(`"TCP"`)) }

// withoutDomainNames drops a kind of peer that ovnkube does not know, and the rule that names it.
func withoutDomainNames(rule schema) schema {
	rule.XValidations = nil
	return rule.
		at("to", func(peer schema) schema {
			delete(peer.Properties, "domainNames")
			return peer
		}).
		check("!has(self.ports) || self.ports.all(p, !has(p.namedPort)) || self.to.all(p, !has(p.nodes) && !has(p.networks))", "only pods have named ports")
}

// at changes the field at a dotted path, where a list stands for its items.
func (s schema) at(path string, change func(schema) schema) schema {
	if s.Items != nil {
		s.Items = listOf(schema(*s.Items.Schema).at(path, change)).Items
		return s
	}
	if path == "" {
		return change(s)
	}
	name, rest, _ := strings.Cut(path, ".")
	return s.with(name, schema(s.Properties[name]).at(rest, change))
}
