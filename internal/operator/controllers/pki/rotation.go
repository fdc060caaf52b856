package pki

import (
	"crypto/x509"
	"slices"
	"time"
)

// propagationTime is the time that a new CA gets to reach those who read the bundle.
const propagationTime = day

// tenthsGone reports whether so many tenths of a certificate's life have passed.
func tenthsGone(cert *x509.Certificate, tenths time.Duration, now time.Time) bool {
	return !now.Before(cert.NotBefore.Add(cert.NotAfter.Sub(cert.NotBefore) / 10 * tenths))
}

func caDue(ca *x509.Certificate, now time.Time) bool { return tenthsGone(ca, 9, now) }

// nextBundle keeps every CA that has not expired. A new one goes first, since some readers take only one.
func nextBundle(bundle []*x509.Certificate, ca *x509.Certificate, now time.Time) []*x509.Certificate {
	next := slices.DeleteFunc(slices.Clone(bundle), func(old *x509.Certificate) bool { return now.After(old.NotAfter) })
	if slices.ContainsFunc(next, ca.Equal) {
		return next
	}
	return slices.Insert(next, 0, ca)
}

// targetDue reports whether the target certificate must be issued again.
func targetDue(target, ca *x509.Certificate, bundle []*x509.Certificate, commonName string, now time.Time) bool {
	trusted := slices.ContainsFunc(bundle, func(issuer *x509.Certificate) bool {
		return target.CheckSignatureFrom(issuer) == nil
	})
	if !trusted || target.VerifyHostname(commonName) != nil || tenthsGone(target, 9, now) {
		return true
	}
	return tenthsGone(target, 5, now) && now.Sub(ca.NotBefore) >= propagationTime
}
