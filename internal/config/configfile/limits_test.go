package configfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
)

func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func largeConfig(n int) string {
	return operatorHeader + "spec:\n  defaultNetwork: {type: OVNKubernetes}\n  serviceNetwork: ['fd02::/112']\n  clusterNetwork:\n" +
		numbered("  - cidr: fd01:%[1]x::/60\n    hostPrefix: 64\n", n) + "  additionalNetworks:\n" +
		numbered(`  - name: net-%d
    namespace: default
    type: Raw
    rawCNIConfig: '{"cniVersion":"0.3.1","type":"macvlan","master":"eth1.%d","ipam":{"type":"whereabouts","range":"192.0.2.0/24"}}'
`, n)
}

type pastLimit struct{ name, text, says string }

func pastTheLimits() []pastLimit {
	return []pastLimit{
		{"size", strings.Repeat("#\n", configfile.MaxFileSize), "limit of 4 MiB"},
		{"punctuation", "[" + strings.Repeat("a,", 2_000_000) + "]", "too many entries"},
		{"densest", "{" + strings.Repeat("a,", configfile.MaxPunctuation-1) + "}", "keys, and the limit is 10000"},
		{"nesting", strings.Repeat("[", 100) + strings.Repeat("]", 100), "limit of 64 levels"},
		{"JSON nesting", strings.Repeat(`{"a":`, 50_000), "limit of 64 levels"},
		{"alias cycle", "spec: &a {<<: *a}", "contains itself"},
		{"alias values", "a0: &a0 [x]\n" + numbered("a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d, *a%[1]d, *a%[1]d]\n", 20), "limit of 200000 values"},
		{"alias merges", "a0: &a0 {x: y}\n" + numbered("a%[2]d: &a%[2]d {<<: [*a%[1]d, *a%[1]d, *a%[1]d]}\n", 20), "limit of 200000 values"},
		{"alias text", "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [*a, *a, *a, *a]", "aliases expanded, is larger"},
		{"list", "serviceNetwork:\n" + strings.Repeat("- a\n", configfile.MaxListLength+1), "10001 entries"},
		{"objects", strings.Repeat("a: b\n---\n", 35_000), "limit of 1000 objects"},
	}
}

func TestFilesPastALimitAreRefused(t *testing.T) {
	for _, c := range pastTheLimits() {
		t.Run(c.name, func(t *testing.T) { mentions(t, read(t, c.text).Faults, c.says) })
	}
}

func TestAThousandNetworksAndPoolsPass(t *testing.T) {
	got := read(t, largeConfig(1000)).Judge(nil, hosts1500())
	equal(t, []config.Fault{}, got.Errors)
	equal(t, []int{1000, 1000}, []int{len(got.Spec.AdditionalNetworks), len(got.Spec.ClusterNetwork)})
}

func TestTheListOfFaultsIsBounded(t *testing.T) {
	file := read(t, "spec:\n"+numbered("  key%d: %d\n", 2*configfile.MaxFaults))
	equal(t, configfile.MaxFaults+1, len(file.Faults))
	mentions(t, file.Faults, "there are more")
}

func BenchmarkReadAndJudge(b *testing.B) {
	for _, n := range []int{1, 100, 1000} {
		benchmark(b, fmt.Sprint(n), largeConfig(n))
	}
}

func BenchmarkRefusal(b *testing.B) {
	for _, c := range pastTheLimits() {
		benchmark(b, c.name, c.text)
	}
	benchmark(b, "late syntax error", "{"+strings.Repeat("a,", configfile.MaxPunctuation-1)+"]")
	benchmark(b, "unknown keys", strings.Repeat(numbered("someUnknownKey%d: %d\n", 140)+"---\n", 1000))
	benchmark(b, "comments", strings.Repeat("a: #\n", configfile.MaxPunctuation/2))
}

func benchmark(b *testing.B, name, text string) {
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			read(b, text).Judge(nil, hosts1500())
		}
	})
}
