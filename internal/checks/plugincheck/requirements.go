package plugincheck

type requirement struct {
	title string
	level Level
	judge func(*Facts) outcome
	fix   string
}

// requirements are in the order of their IDs, which are promised.
func requirements() []requirement {
	return []requirement{
		{"The network status is published", Must, statusPublished,
			"have the operator patch networkType, clusterNetwork, " +
				"serviceNetwork and clusterNetworkMTU into the status of networks.config.openshift.io/cluster; " +
				"it has no status subresource, so grant patch on networks itself"},
		{"The status is true", Must, statusTrue,
			"publish the networks and the pod MTU that are really in use, " +
				"with an MTU that leaves room for the plugin's encapsulation"},
		{"Changes to the spec are followed", Should, specFollowed,
			"watch the cluster config, roll a change out, and then publish it; if a rollout is under way, check again after it"},
		{"The operator can start at bootstrap", Must, startsAtBootstrap,
			"ship a Deployment with hostNetwork: true that tolerates " + masterTaint + " and " + notReadyTaint +
				"; if the wrong one was judged, pass --operator"},
		{"Updates are rolling", Should, rollingUpdates,
			"set the type of strategy, or of updateStrategy, to RollingUpdate"},
		{"The operator is handed over to OLM", Should, handedOver,
			"once OLM runs, create an OperatorGroup and a ClusterServiceVersion whose Deployment has the same name and selector"},
		{"It is a CNI plugin", Must, isCNI,
			"put the plugin's binaries in " + binDir + " and its CNI config on every node, and clear NetworkUnavailable"},
		{"It is installed by a DaemonSet", Should, installedByDaemonSet,
			"run the plugin in a DaemonSet with hostNetwork: true and tolerations: [{operator: Exists}]; " +
				"if it is in another namespace, add that to --namespace"},
		{"Pods reach each other without NAT", Must, podsReachPods,
			"route the cluster networks between all nodes, and masquerade only what leaves them"},
		{"Services work, through exactly one proxy", Must, servicesWork,
			"leave deployKubeProxy unset in the operator config, or set it to false if the plugin serves Services itself"},
		{"The plugin's ports are open between nodes", Must, portsOpen,
			"open the plugin's tunnel and routing ports in the firewalls and security groups between nodes"},
		{"Tenants are kept apart by a known model, or not at all", May, tenancyKnown,
			"enforce NetworkPolicy in full, allow rules included, or not at all"},
		{"Isolated namespaces can be joined", Should, namespacesJoin,
			"give administrators a way to join the networks of two namespaces"},
		{"DNS, the registry and the router serve every tenant", Must, infrastructureReached,
			"exempt openshift-dns, openshift-image-registry and openshift-ingress from isolation, in both directions"},
		{"Hosts reach all pods", Should, hostsReachPods,
			"give every host a route to all cluster networks"},
		{"Pods reach outside networks", Must, outsideReached,
			"masquerade what leaves the cluster networks, or have the outside route back to them"},
		{"Builds reach outside networks", Must, buildsReachOutside,
			"give every pod outside access; a build is a pod"},
		{"hostNetwork is honoured, and the router is reachable", Should, hostNetworkHonoured,
			"leave host-network pods on their node's address, and let traffic from outside the pod network reach the router"},
		{"hostPort works", Should, hostPortWorks,
			"chain the portmap plugin in the CNI config, with the portMappings capability, or implement it"},
		{"NetworkManager leaves the plugin's interfaces alone", Should, interfacesUnmanaged,
			"list them under unmanaged-devices in a file in /etc/NetworkManager/conf.d, by a MachineConfig"},
		{"Names resolve in pods", Old, namesResolve,
			"keep the plugin off port 53 of the hosts, and let pods reach the Service dns-default in openshift-dns"},
		{"It is chosen by networkType and installed by manifests", Old, chosenByNetworkType,
			"set networking.networkType in the install-config to a name of the vendor's, " +
				"and copy the operator's manifests into the installer's manifests folder"},
		{"It works beneath Multus", Must, beneathMultus,
			"write the CNI config to " + multusConfDir + ", or to " + runtimeConfDir + " only where Multus is disabled"},
	}
}
