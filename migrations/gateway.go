package migrations

// GatewayModeChange switches between sending pods' outside traffic through the host's routing and past it.
const GatewayModeChange Kind = "GatewayModeChange"

func changeGatewayMode(r *route) error {
	from, to, both := r.ovnConfigs()
	switch {
	case !both || from.GatewayConfig.RoutingViaHost == to.GatewayConfig.RoutingViaHost:
	case to.GatewayConfig.RoutingViaHost:
		r.describe(GatewayModeChange, "switch to local gateway mode")
		r.warn("hardware offload works only in shared gateway mode")
	default:
		r.describe(GatewayModeChange, "switch to shared gateway mode")
		r.warn("the hosts' own routes and firewall rules will no longer apply to pods' outside traffic")
	}
	return nil
}
