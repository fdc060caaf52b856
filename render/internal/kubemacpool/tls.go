package kubemacpool

import (
	"crypto/tls"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
)

// tlsFlags carry a valid profile, or without one Modern, to the manager.
func tlsFlags(profile *configv1.TLSSecurityProfile) []string {
	settings := configv1.TLSProfiles[configv1.TLSProfileModernType]
	if profile != nil && profile.Custom != nil {
		settings = &profile.Custom.TLSProfileSpec
	} else if profile != nil {
		settings = configv1.TLSProfiles[profile.Type]
	}
	flags := []string{"--tls-min-version=" + string(settings.MinTLSVersion)}
	if suites := goSuites(settings.Ciphers); len(suites) > 0 {
		flags = append(flags, "--tls-cipher-suites="+strings.Join(suites, ","))
	}
	return flags
}

// goSuites turns OpenSSL's names into Go's. It leaves out those that Go lacks, and those of TLS 1.3, which Go lets nobody choose.
func goSuites(ciphers []string) (suites []string) {
	toOpenSSL := strings.NewReplacer("TLS_RSA_WITH_", "", "TLS_", "", "_WITH_", "-", "AES_", "AES", "3DES_EDE_CBC", "DES-CBC3", "_CBC_", "-", "POLY1305_SHA256", "POLY1305", "_", "-")
	for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		if slices.Contains(ciphers, toOpenSSL.Replace(suite.Name)) {
			suites = append(suites, suite.Name)
		}
	}
	// Go's own order changes between its releases, and would restart the pod.
	slices.Sort(suites)
	return suites
}
