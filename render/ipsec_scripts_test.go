package render_test

import (
	"crypto/tls"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	certificatesv1 "k8s.io/api/certificates/v1"
)

const keyDir = "/var/lib/openvswitch/etc/keys/"

func ipsecPod(t *testing.T, container string) *fakePod {
	t.Helper()
	return newPod(t, objects(t, specWith(t, ovn("ipsecConfig: {mode: Full}")), facts()), container)
}

func keysPod(t *testing.T, days string) *fakePod {
	t.Helper()
	return withSigner(ipsecPod(t, "ovn-keys"), days)
}

// withSigner gives a pod a signer that issues certificates for so many days.
func withSigner(pod *fakePod, days string) *fakePod {
	pod.write("/signer-ca/ca-bundle.crt", "the CA")
	pod.fake("ovs-vsctl", `echo '"chassis-1"'`)
	pod.fake("kubectl", `if [[ $1 == create ]]; then cat >csr.json; echo csr/one; exit; fi
sed -n 's/.*"request": "\([^"]*\)".*/\1/p' csr.json | base64 -d |
  openssl x509 -req -days `+days+` -signkey ".`+keyDir+`ipsec-privkey.pem.new" | base64 -w0`)
	return pod
}

func TestANodeAsksForACertificateOnlyWhenItNeedsOne(t *testing.T) {
	pod := keysPod(t, "1825").run()
	var csr certificatesv1.CertificateSigningRequest
	must(t, json.Unmarshal([]byte(pod.read("/csr.json")), &csr))
	if csr.Spec.SignerName != "network.openshift.io/signer" || csr.GenerateName != "ipsec-csr-node-1-" ||
		!slices.Equal(csr.Spec.Usages, []certificatesv1.KeyUsage{certificatesv1.UsageIPsecTunnel}) {
		t.Errorf("filed %s", pod.read("/csr.json"))
	}
	pair, err := tls.X509KeyPair([]byte(pod.read(keyDir+"ipsec-cert.pem")), []byte(pod.read(keyDir+"ipsec-privkey.pem")))
	must(t, err)
	if name, ca := pair.Leaf.Subject.CommonName, pod.read(keyDir+"ipsec-cacert.pem"); name != "chassis-1" || ca != "the CA" {
		t.Errorf("stored a certificate for %q and the CA %q", name, ca)
	}
	wantArgs(t, pod.lastCall("ovs-vsctl"), "other_config:certificate="+keyDir+"ipsec-cert.pem")

	requests, restarts := len(pod.calls("kubectl")), len(pod.calls("chroot"))
	if pod.run(); len(pod.calls("kubectl")) != requests || len(pod.calls("chroot")) != restarts {
		t.Error("a good certificate was renewed")
	}
}

func TestAFailedRenewalKeepsTheWorkingKey(t *testing.T) {
	pod := keysPod(t, "30").run()
	stored := func() string { return pod.read(keyDir+"ipsec-privkey.pem") + pod.read(keyDir+"ipsec-cert.pem") }
	before := stored()
	pod.fake("kubectl", `[[ $1 != create ]] || { cat >csr.json; echo csr/two; }`)
	pod.fails(pod.entrypoint(), "csr/two was not signed")
	if stored() != before {
		t.Error("the key or its certificate was replaced")
	}
}

func TestTunnelsSurviveAStopUnlessEncryptionIsOff(t *testing.T) {
	const sysconfig, original = "/etc/sysconfig/openvswitch", "OPTIONS=\"--mine\"\n"
	for _, hasUnit := range []string{"true", "false"} {
		for answer, flushes := range map[string]bool{"echo true": false, "exit 1": false, "echo false": true} {
			pod := ipsecPod(t, "ovn-ipsec")
			pod.write("/cni-config/10-ovn-kubernetes.conf", "{}")
			pod.write("/var/run/pluto/pluto.ctl", "")
			pod.write("/etc/ipsec.conf", "include /etc/crypto-policies/back-ends/libreswan.config\n")
			pod.write("/etc/ipsec.d/openshift.conf", "conn")
			pod.write(sysconfig, original)
			pod.fake("chroot", `case "$2 $3" in "systemctl cat") `+hasUnit+`;; journalctl*) `+stayUp+`;; esac`)
			pod.fake("/usr/libexec/platform-python", stayUp)
			pod.fake("ovn-nbctl", answer)
			pod.runAndStop()

			onHost := hasUnit == "true"
			for what, c := range map[string]struct{ got, want bool }{
				"state flushed":        {pod.called("ip", "xfrm state flush"), flushes},
				"connections removed":  {pod.read("/etc/ipsec.d/openshift.conf") == "", flushes},
				"unit started":         {pod.called("chroot", "enable --now openvswitch-ipsec"), onHost},
				"unit stopped":         {pod.called("chroot", "disable --now openvswitch-ipsec"), onHost && flushes},
				"unit's options added": {strings.HasPrefix(pod.read(sysconfig), `OPTIONS="--mine --no-restart-ike-daemon `), onHost && !flushes},
				"sysconfig as it was":  {pod.read(sysconfig) == original, !onHost || flushes},
				"monitor run in pod":   {pod.called("platform-python", "--ike-daemon=libreswan"), !onHost},
				"crypto policy off":    {strings.HasPrefix(pod.read("/etc/ipsec.conf"), "# "), !onHost},
			} {
				if c.got != c.want {
					t.Errorf("host has the unit: %s, database does %q: %s is %t", hasUnit, answer, what, c.got)
				}
			}
		}
	}
}

func TestTheDaemonRefusesAHostWithoutLibreswan(t *testing.T) {
	pod := ipsecPod(t, "ovn-ipsec")
	pod.write("/cni-config/10-ovn-kubernetes.conf", "{}")
	pod.fake("pgrep", "exit 1")
	pod.fails(pod.entrypoint(), "libreswan is not running")
}
