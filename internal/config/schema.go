package config

import (
	"fmt"
	"net/netip"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// schema reports what only the CRD refuses. It is a warning because the CRD
// differs between releases, and the API server has the last word.
func (r *report) schema(field, format string, args ...any) {
	r.warn(field, "%s (the API server may refuse this)", fmt.Sprintf(format, args...))
}

func (v *validation) checkSchema() {
	checkEnum(v, "spec.managementState", v.spec.ManagementState, operv1.Managed, operv1.Unmanaged, operv1.Force, operv1.Removed)
	levels := []operv1.LogLevel{operv1.Normal, operv1.Debug, operv1.Trace, operv1.TraceAll}
	checkEnum(v, "spec.logLevel", v.spec.LogLevel, levels...)
	checkEnum(v, "spec.operatorLogLevel", v.spec.OperatorLogLevel, levels...)
	for i, provider := range orEmpty(v.spec.AdditionalRoutingCapabilities).Providers {
		checkEnum(v, indexed("spec.additionalRoutingCapabilities.providers", i), provider, operv1.RoutingCapabilitiesProviderFRR)
	}
	migration := orEmpty(v.spec.Migration)
	checkEnum(v, "spec.migration.mode", migration.Mode, operv1.LiveNetworkMigrationMode, operv1.OfflineNetworkMigrationMode)
	if migration.MTU != nil && migration.NetworkType != "" && migration.Mode != operv1.LiveNetworkMigrationMode {
		v.schema(migrationField, "is set during a migration to %q; run one migration at a time", migration.NetworkType)
	}
	flows := orEmpty(v.spec.ExportNetworkFlows)
	if flows.NetFlow != nil {
		v.checkCollectors("netFlow", flows.NetFlow.Collectors)
	}
	if flows.SFlow != nil {
		v.checkCollectors("sFlow", flows.SFlow.Collectors)
	}
	if flows.IPFIX != nil {
		v.checkCollectors("ipfix", flows.IPFIX.Collectors)
	}
	if isOVN(v.spec) {
		v.checkOVNSchema(ovnOf(v.spec))
		v.checkIPsecSchema(ovnOf(v.spec).IPsecConfig)
	}
}

func (v *validation) checkOVNSchema(ovn *operv1.OVNKubernetesConfig) {
	atLeastOne := func(name string, value int64) {
		if value < 1 {
			v.schema(ovnField+".policyAuditConfig."+name, "%d is too low; use 1 or more", value)
		}
	}
	audit := ovn.PolicyAuditConfig
	atLeastOne("rateLimit", int64(*audit.RateLimit))
	atLeastOne("maxFileSize", int64(*audit.MaxFileSize))
	if audit.MaxLogFiles != nil {
		atLeastOne("maxLogFiles", int64(*audit.MaxLogFiles))
	}
	if timeout := *orEmpty(ovn.EgressIPConfig.ReachabilityTotalTimeoutSeconds); timeout > 60 {
		v.schema(ovnField+".egressIPConfig.reachabilityTotalTimeoutSeconds", "%d is too long; use 0 to 60", timeout)
	}
	checkEnum(v, ovnField+".gatewayConfig.ipForwarding", orEmpty(ovn.GatewayConfig).IPForwarding, operv1.IPForwardingRestricted, operv1.IPForwardingGlobal)
	checkEnum(v, ovnField+".transport", ovn.Transport, operv1.TransportOptionGeneve, operv1.TransportOptionNoOverlay)
	checkEnum(v, ovnField+".routeAdvertisements", ovn.RouteAdvertisements, operv1.RouteAdvertisementsEnabled, operv1.RouteAdvertisementsDisabled)
	providers := orEmpty(v.spec.AdditionalRoutingCapabilities).Providers
	if ovn.RouteAdvertisements == operv1.RouteAdvertisementsEnabled && !slices.Contains(providers, operv1.RoutingCapabilitiesProviderFRR) {
		v.schema(ovnField+".routeAdvertisements",
			"is Enabled without a provider; add FRR to spec.additionalRoutingCapabilities.providers")
	}
}

func (v *validation) checkIPsecSchema(ipsec *operv1.IPsecConfig) {
	const field = ovnField + ".ipsecConfig"
	if ipsec == nil {
		return
	}
	checkEnum(v, field+".mode", ipsec.Mode, operv1.IPsecModeDisabled, operv1.IPsecModeExternal, operv1.IPsecModeFull)
	if before := ovnOf(v.applied).IPsecConfig; ipsec.Mode == "" && isOVN(v.applied) && (before == nil || before.Mode != "") {
		v.schema(field+".mode", "is missing, which means Full, but an update must name a mode")
	}
	if ipsec.Full == nil {
		return
	}
	if ipsec.Mode != operv1.IPsecModeFull {
		v.schema(field+".full", "is set with mode %q; remove it, or use mode Full", ipsec.Mode)
	}
	checkEnum(v, field+".full.encapsulation", ipsec.Full.Encapsulation, operv1.EncapsulationAlways, operv1.EncapsulationAuto)
}

func (v *validation) checkCollectors(protocol string, collectors []operv1.IPPort) {
	field := "spec.exportNetworkFlows." + protocol + ".collectors"
	if len(collectors) > 10 {
		v.schema(field, "has %d entries; give at most 10", len(collectors))
	}
	for i, collector := range collectors {
		if address, err := netip.ParseAddrPort(string(collector)); err != nil || !address.Addr().Is4() || address.Port() == 0 {
			v.schema(indexed(field, i), "%q is not an IPv4 address and a port, such as 192.0.2.1:2055", collector)
		}
	}
}

// DiagnosticsOff reports whether a cluster config disables the diagnostics, and gives them no placement.
func DiagnosticsOff(spec *configv1.NetworkSpec) bool {
	return equality.Semantic.DeepEqual(spec.NetworkDiagnostics, configv1.NetworkDiagnostics{Mode: configv1.NetworkDiagnosticsDisabled})
}

// CheckDiagnostics returns the warnings for the cluster config's networkDiagnostics.
func CheckDiagnostics(diagnostics configv1.NetworkDiagnostics) []Fault {
	const field = "spec.networkDiagnostics"
	v := &validation{}
	checkEnum(v, field+".mode", diagnostics.Mode, configv1.NetworkDiagnosticsAll, configv1.NetworkDiagnosticsDisabled)
	placed := !equality.Semantic.DeepEqual(diagnostics, configv1.NetworkDiagnostics{Mode: diagnostics.Mode})
	if placed && diagnostics.Mode == configv1.NetworkDiagnosticsDisabled {
		v.schema(field+".mode", "is Disabled, but a placement is set; remove one of them")
	}
	return v.warnings
}

func checkEnum[T ~string](v *validation, field string, value T, allowed ...T) {
	if value != "" && !slices.Contains(allowed, value) {
		v.schema(field, "%q is not known; use one of %v", value, allowed)
	}
}
