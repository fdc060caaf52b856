package ipseccheck

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask/nodetasktest"
)

// A kernel with ESP cannot be counted on, so stand-ins print what iproute2 and tcpdump would.
// This ip prints keys even when told not to.
var standIns = map[string]string{
	"ip": `case "$*" in
		"-s xfrm state list nokeys") if [ -e "$HOST/asked" ]; then cat "$HOST/after"; else touch "$HOST/asked"; cat "$HOST/before"; exit; fi
			if [ -e "$HOST/later" ]; then mv "$HOST/later" "$HOST/after"; fi ;;
		"xfrm policy list") cat "$HOST/policies" ;;
		"-o route get "*) echo "$4 dev br-ex src 10.0.0.1 uid 0 \\    cache" ;;
		*) exit 1 ;;
		esac`,
	"tcpdump": `cat "$HOST/capture"`,
	"ping":    "",
	"sleep":   "",
}

const (
	own, four, six = "10.0.0.1", "10.0.0.2", "fd00::3"
	secret         = "5ec2e75ec2e75ec2e75ec2e75ec2e75ec2e75ec2"
	listening      = "tcpdump: verbose output suppressed, use -v[v]... for full protocol decode\nlistening on br-ex, link-type EN10MB (Ethernet)\n"
)

func association(src, dst, port string, spi, packets int) string {
	return fmt.Sprintf(`src %[1]s dst %[2]s
	proto esp spi 0x%08[4]x(%[4]d) reqid 16389(0x00004005) mode transport
	replay-window 0 seq 0x00000000 flag esn (0x10000000)
	aead rfc4106(gcm(aes)) 0x%[6]s (160 bits) 128
	sel src %[1]s/32 dst %[2]s/32 proto udp %[3]s 6081 uid 0
	lifetime config:
	  limit: soft (INF)(bytes), hard (INF)(bytes)
	  limit: soft (INF)(packets), hard (INF)(packets)
	lifetime current:
	  %[5]d00(bytes), %[5]d(packets)
	  add 2030-01-01 00:00:00 use -
	stats:
	  replay-window 0 replay 0 failed 0
`, src, dst, port, spi, packets, secret)
}

func negotiating(src, dst string, spi int) string {
	return regexp.MustCompile(`\taead .*\n`).ReplaceAllString(association(src, dst, "dport", spi, 0), "")
}

// tunnel has the four associations that the two connections to a peer make.
func tunnel(peer string, spi, sent, received int) string {
	return association(own, peer, "dport", spi, sent) + association(peer, own, "dport", spi+1, received) +
		association(own, peer, "sport", spi+2, 0) + association(peer, own, "sport", spi+3, 0)
}

func policy(dst, direction string) string {
	return fmt.Sprintf("src %s/32 dst %s proto udp dport 6081 \n\tdir %s priority 1360065 ptype main \n"+
		"\ttmpl src 0.0.0.0 dst 0.0.0.0\n\t\tproto esp reqid 16389 mode transport\n", own, dst, direction)
}

func runScript(t *testing.T, files map[string]string) *State {
	host := t.TempDir()
	for name, text := range standIns {
		files[name] = "#!/bin/sh\n" + text + "\n"
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(host, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	job := (&Run{}).job(&Node{}, []endpoint{{"four", four, "10.128.2.2"}, {"six", six, ""}}, defaultGenevePort)
	cmd := exec.CommandContext(t.Context(), "bash", "-c", files["prepare"]+"\n"+job.Script)
	cmd.Env = []string{"PATH=" + host + ":" + os.Getenv("PATH"), "HOST=" + host, "REPORT=" + host + "/report"}
	for _, variable := range job.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	log, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	report, err := os.ReadFile(host + "/report")
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(log)+string(report), secret) {
		t.Errorf("a key was printed:\n%s%s", log, report)
	}
	state, err := parse(nodetask.ReadReport(string(report)).Lines, map[string]string{four: "four", six: "six"})
	if err != nil {
		t.Fatalf("%v\n%s", err, report)
	}
	return state
}

func TestTheScriptCountsWhatTheKernelHolds(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the script needs GNU's programs")
	}
	before := tunnel(four, 0x10, 100, 200) + tunnel(six, 0x20, 5, 5)
	policies := policy(four+"/32", "out") + policy(six+"/128", "out")
	const packet = "00:00:01.000000 IP 10.0.0.1.4321 > 10.0.0.2.6081: UDP, length 114\n"
	for name, tc := range map[string]struct {
		changes map[string]string
		want    string
	}{
		"all well":       {nil, "4/4 [] unprotected 0, esp 11 22, clear 0"},
		"idle":           {map[string]string{"after": before}, "4/4 [] unprotected 0, esp 0 0, clear 0"},
		"new keys":       {map[string]string{"after": tunnel(four, 0x30, 3, 4) + tunnel(six, 0x20, 5, 5)}, "4/4 [] unprotected 0, esp 3 4, clear 0"},
		"old beside new": {map[string]string{"after": before + tunnel(four, 0x30, 3, 4)}, "4/4 [] unprotected 0, esp 3 4, clear 0"},
		"a pinged peer is mute": {map[string]string{"after": tunnel(four, 0x10, 110, 200) + tunnel(six, 0x20, 6, 7)},
			"4/4 [] unprotected 0, esp 11 2, clear 0, unanswered [four]"},
		"one way to a peer that was not pinged": {map[string]string{"after": tunnel(four, 0x10, 110, 220) + tunnel(six, 0x20, 6, 5)},
			"4/4 [] unprotected 0, esp 11 20, clear 0"},
		"a late answer": {map[string]string{
			"after": tunnel(four, 0x10, 110, 200) + tunnel(six, 0x20, 6, 7), "later": tunnel(four, 0x10, 120, 201) + tunnel(six, 0x20, 6, 7),
		}, "4/4 [] unprotected 0, esp 21 3, clear 0"},
		"half a tunnel": {map[string]string{
			"after": tunnel(four, 0x10, 101, 201) + association(own, six, "dport", 0x20, 5) + association(six, own, "sport", 0x23, 0),
		}, "3/4 [six] unprotected 0, esp 1 1, clear 0"},
		"still negotiating": {map[string]string{"after": tunnel(four, 0x10, 101, 201) + negotiating(own, six, 0) + negotiating(six, own, 0x50)},
			"2/4 [six] unprotected 0, esp 1 1, clear 0"},
		"another gateway": {map[string]string{"after": before + tunnel("10.0.0.22", 0x40, 9, 9)}, "4/4 [] unprotected 0, esp 0 0, clear 0"},
		"no IPsec": {map[string]string{"before": "", "after": "", "policies": "", "capture": listening + packet + packet},
			"0/4 [four six] unprotected 2, esp 0 0, clear 2"},
		"weak policies": {map[string]string{"policies": policy(four+"/32", "in") + policy(six+"/128", "out") + "\t\tlevel use \n"},
			"4/4 [] unprotected 2, esp 11 22, clear 0"},
		"no capture": {map[string]string{"capture": "tcpdump: br-ex: You don't have permission\n"}, "4/4 [] unprotected 0, esp 11 22, clear unknown"},
	} {
		files := map[string]string{
			"before": before, "after": tunnel(four, 0x10, 110, 220) + tunnel(six, 0x20, 6, 7), "policies": policies, "capture": listening,
		}
		for file, text := range tc.changes {
			files[file] = text
		}
		s := runScript(t, files)
		inClear := "unknown"
		if s.Clear != nil {
			inClear = fmt.Sprint(*s.Clear)
		}
		got := fmt.Sprintf("%d/%d %v unprotected %d, esp %d %d, clear %s", s.Up, s.Expected, s.Missing, s.Unprotected, s.Sent, s.Received, inClear)
		if len(s.Unanswered) > 0 {
			got += fmt.Sprint(", unanswered ", s.Unanswered)
		}
		if got != tc.want || !s.CertificateExpires.IsZero() {
			t.Errorf("%s: got %s, want %s; the certificate expires %s", name, got, tc.want, s.CertificateExpires)
		}
	}

	s := runScript(t, map[string]string{"before": "", "after": "", "policies": "", "capture": listening, "prepare": `
		keys=$HOST/var/lib/openvswitch/etc/keys; mkdir -p "$keys"
		openssl req -x509 -newkey ed25519 -nodes -keyout /dev/null -subj /CN=a -days 30 -text -out "$keys/ipsec-cert.pem"`})
	if left := time.Until(s.CertificateExpires).Round(24 * time.Hour); left != 30*24*time.Hour {
		t.Errorf("a certificate for 30 days expires %s", s.CertificateExpires)
	}
}

func TestTheScriptSurvivesTheKubeletAndShellcheck(t *testing.T) {
	nodetasktest.CheckScript(t, "ipsec.sh", script)
}
