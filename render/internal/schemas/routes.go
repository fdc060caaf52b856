package schemas

func externalRoute() schema {
	hops := object(fields{
		"static":  listOf(object(fields{"ip": address(), "bfdEnabled": flag()}, "ip")),
		"dynamic": listOf(selectors("namespaceSelector", "podSelector").with("networkAttachmentName", text().byDefault(`""`)).with("bfdEnabled", flag())),
	}).notEmpty()
	return root(fields{
		"spec":   object(fields{"from": selectors("namespaceSelector"), "nextHops": hops}, "from", "nextHops"),
		"status": object(fields{"status": text(), "messages": setOf(text()), "lastTransitionTime": timestamp()}),
	}, "spec")
}

func routeAdvertisements() schema {
	const by = "networkSelectionType"
	// The type has three more ways to select networks, none of which can be advertised.
	networks := object(fields{
		by:                                    oneOf("DefaultNetwork", "ClusterUserDefinedNetworks"),
		"primaryUserDefinedNetworkSelector":   selectors("namespaceSelector"),
		"secondaryUserDefinedNetworkSelector": selectors("namespaceSelector", "networkSelector"),
		"networkAttachmentDefinitionSelector": selectors("namespaceSelector", "networkSelector"),
	}, by).
		choice(by, "ClusterUserDefinedNetworks", "clusterUserDefinedNetworkSelector", selectors("networkSelector")).
		check("!has(self.primaryUserDefinedNetworkSelector) && !has(self.secondaryUserDefinedNetworkSelector) && !has(self.networkAttachmentDefinitionSelector)",
			"the only selector that can be advertised is clusterUserDefinedNetworkSelector")
	spec := object(fields{
		"advertisements":           setOf(oneOf("PodNetwork", "EgressIP")).upTo(2),
		"networkSelectors":         keyedBy(by, networks).upTo(5),
		"nodeSelector":             selector(),
		"frrConfigurationSelector": selector(),
		"targetVRF":                text(),
	}, "advertisements", "networkSelectors", "nodeSelector", "frrConfigurationSelector").
		check("!('PodNetwork' in self.advertisements && (has(self.nodeSelector.matchLabels) || has(self.nodeSelector.matchExpressions)))",
			"every node must advertise its pods, so PodNetwork needs an empty nodeSelector")
	return root(fields{"spec": spec, "status": object(fields{"status": text(), "conditions": conditions()})})
}
