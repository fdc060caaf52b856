//go:build prometheus

// Package dashboard_test runs the dashboard's queries on a real Prometheus that scrapes a migration.
package dashboard_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

const manifests = "../../manifests/monitoring/"

var suite h.Suite

func TestMain(m *testing.M) { suite.Main(m) }

type query struct{ Expr, LegendFormat string }

// dashboard shows what Grafana would.
type dashboard struct {
	t          *testing.T
	prometheus string
	Panels     []struct {
		Title   string
		Targets []query
	}
	// answered has the queries that gave a series which the test expected.
	answered map[query]bool
}

func readFile(t *testing.T, name string) []byte {
	text, err := os.ReadFile(manifests + name)
	h.Must(t, err)
	return text
}

// startPrometheus scrapes as the ServiceMonitor asks, over TLS and with a token, and evaluates the alerts.
func startPrometheus(t *testing.T, endpoint *h.Endpoint, token string) (address string) {
	var rule struct{ Spec any }
	h.Must(t, yaml.Unmarshal(readFile(t, "base/alerts.yaml"), &rule))
	groups, err := yaml.Marshal(rule.Spec)
	h.Must(t, err)
	dir, address := t.TempDir(), h.FreeAddress(t)
	h.Must(t, os.WriteFile(filepath.Join(dir, "rules.yaml"), groups, 0o600))
	h.Must(t, os.WriteFile(filepath.Join(dir, "config.yaml"), fmt.Appendf(nil, `
global: {scrape_interval: 500ms, evaluation_interval: 500ms}
rule_files: [rules.yaml]
scrape_configs:
  - job_name: metrics
    scheme: https
    authorization: {credentials: %q}
    tls_config: {ca_file: %q}
    static_configs: [{targets: [%q], labels: {namespace: openshift-network-operator}}]
`, token, filepath.Join(endpoint.CertDir, "tls.crt"), endpoint.Address), 0o600))
	server := h.Launch(t, nil, "prometheus",
		"--config.file", filepath.Join(dir, "config.yaml"), "--storage.tsdb.path", filepath.Join(dir, "data"), "--web.listen-address", address)
	if h.Poll(func() bool { return server.Ended() || strings.Contains(server.Stderr.String(), "Server is ready") }); server.Ended() {
		t.Fatalf("Prometheus did not start:\n%s", &server.Stderr)
	}
	return address
}

// lines returns each series of a query as legend=value.
func (d *dashboard) lines(q query) (lines []string) {
	response, err := http.PostForm("http://"+d.prometheus+"/api/v1/query", url.Values{"query": {q.Expr}})
	h.Must(d.t, err)
	defer func() { h.Must(d.t, response.Body.Close()) }()
	var answer struct {
		Error string
		Data  struct {
			Result []struct {
				Metric map[string]string
				Value  [2]any
			}
		}
	}
	h.Must(d.t, json.NewDecoder(response.Body).Decode(&answer))
	if answer.Error != "" {
		d.t.Fatalf("%s: %s", q.Expr, answer.Error)
	}
	for _, series := range answer.Data.Result {
		legend := q.LegendFormat
		for label, value := range series.Metric {
			legend = strings.ReplaceAll(legend, "{{"+label+"}}", value)
		}
		lines = append(lines, fmt.Sprintf("%s=%v", legend, series.Value[1]))
	}
	slices.Sort(lines)
	return lines
}

// await waits until each of these panels shows lines that, joined by spaces, match its pattern.
func (d *dashboard) await(patterns map[string]string) {
	d.t.Helper()
	for _, panel := range d.Panels {
		pattern, wanted := patterns[panel.Title]
		if delete(patterns, panel.Title); !wanted {
			continue
		}
		var shown []string
		var answered []query
		matches := h.Poll(func() bool {
			shown, answered = nil, nil
			for _, q := range panel.Targets {
				if lines := d.lines(q); len(lines) > 0 {
					shown, answered = append(shown, lines...), append(answered, q)
				}
			}
			return regexp.MustCompile("^" + pattern + "$").MatchString(strings.Join(shown, " "))
		})
		if !matches {
			d.t.Fatalf("%s shows %q, want %s", panel.Title, shown, pattern)
		}
		for _, q := range answered {
			d.answered[q] = true
		}
	}
	h.Equal(d.t, "panels that the dashboard lacks", len(patterns), 0)
}

func TestEveryQueryOfTheDashboardFollowsAMigration(t *testing.T) {
	const fewSeconds, someSeconds = `\d\d?(\.\d+)?`, `[0.]*[1-9][\d.]*`
	endpoint := h.NewEndpoint(t)
	endpoint.IssueCertificate()
	w := suite.New(t, h.Options{Operator: h.Process(suite.Program(t, "cluster-network-operator"), endpoint.Flags()...)})
	d := &dashboard{t: t, prometheus: startPrometheus(t, endpoint, w.Token("prometheus", "/metrics")), answered: map[query]bool{}}
	h.Must(t, json.Unmarshal(readFile(t, "dashboard.json"), d))

	w.PatchOVN(`{"mtu":1354}`)
	d.await(map[string]string{
		"Workflow": "MTUMigration: Pending=1", "Blocked by": "AwaitingApproval=" + fewSeconds, "Trouble": "AwaitingApproval=1",
		"Machines updated": "master=1 worker=1", "Migration": "=0", "Age of these figures": "=" + fewSeconds,
	})

	for _, node := range []string{"worker-0", "worker-1"} {
		w.HoldNode(node, sandbox.StagePicked)
	}
	w.Cnoctl("approve", "--yes", "--wait=false").Expect(0)
	w.Eventually("a worker is picked", func() bool { return w.Stage("worker-0") != "" || w.Stage("worker-1") != "" })
	first, second := "worker-0", "worker-1"
	if w.Stage(first) == "" {
		first, second = second, first
	}
	w.ReleaseNode(first)
	d.await(map[string]string{
		"Phases": "MTUMigration: WaitingForMachines=1", "Step": "step=1 of=2", "Machines updated": `master=1 worker=0\.5`,
		"Since last progress": "=" + fewSeconds, "Blocked by": "", "Trouble": "", "Migration": "=1",
		"Time in each phase": `Finalizing=0 Pending=` + someSeconds + ` .* WaitingForMachines=` + someSeconds,
	})

	w.Cnoctl("pause", "--yes").Expect(0)
	d.await(map[string]string{"Blocked by": "Paused=" + fewSeconds, "Trouble": "Paused=1 NetworkMigrationHalfDone pending=1"})

	w.ReleaseNode(second)
	w.Cnoctl("resume", "--yes").Expect(0)
	d.await(map[string]string{
		"Workflow": "MTUMigration: Succeeded=1", "Step": "", "Since last progress": "", "Trouble": "", "Migration": "=0",
		"Machines updated": "master=1 worker=1", "Outcomes": "Install: Succeeded=1 MTUMigration: Succeeded=1",
		"Mean length of a phase": `(\w+=` + fewSeconds + ` ?){6}`,
	})

	for _, panel := range d.Panels {
		for _, q := range panel.Targets {
			if !d.answered[q] {
				t.Errorf("%s: nothing checked %s", panel.Title, q.Expr)
			}
		}
	}
}
