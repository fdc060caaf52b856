package bench_test

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/realstock"
	h "github.com/cnoctl/cnoctl/test/harness"
)

var (
	sizes       = flag.String("nodes", "3,200,2000", "the cluster sizes to measure")
	stockDir    = flag.String("stock", "", "the folder with a build of the stock operator, its bindata and its manifests")
	baselineDir = flag.String("baseline", "", "the folder with another build of our cluster-network-operator and cnoctl")
	quick       = flag.Bool("quick", false, "measure only the install, memory and the migration")
)

const (
	ours     = "ours"
	baseline = "baseline"
	stock    = "stock"
	// smallest is the size up to which the measures that wait out a timer of minutes are taken.
	smallest = 3
	patience = 20 * time.Minute
)

// BenchmarkOperators gives each operator the same work on a server of its own, and prints a table.
func BenchmarkOperators(b *testing.B) {
	contenders := []string{ours}
	if *baselineDir != "" {
		contenders = append(contenders, baseline)
	}
	if *stockDir != "" {
		contenders = append(contenders, stock)
	}
	for size := range strings.SplitSeq(*sizes, ",") {
		nodes, err := strconv.Atoi(size)
		h.Must(b, err)
		var results table
		for _, name := range contenders {
			b.Run(fmt.Sprintf("%d/%s", nodes, name), func(b *testing.B) {
				for b.Loop() {
					newTrial(b, name, nodes, &results).run()
				}
				b.ReportMetric(0, "ns/op")
			})
		}
		fmt.Printf("\n%d nodes\n\n%s\n", nodes, results.format(contenders))
	}
}

// trial is one operator on one cluster.
type trial struct {
	*h.World
	b        *testing.B
	operator string
	nodes    int
	results  *table
	audit    auditLog

	// programs is the folder with the build of our operator and cnoctl that is on trial.
	programs, kubeconfig string
	pid                  int
	kill                 func()
}

func newTrial(b *testing.B, operator string, nodes int, results *table) *trial {
	t := &trial{b: b, operator: operator, nodes: nodes, results: results}
	switch operator {
	case ours:
		suite.Program(b, "cluster-network-operator")
		t.programs = filepath.Dir(suite.Program(b, "cnoctl"))
	case baseline:
		t.programs = *baselineDir
	}
	t.audit, suite.ServerFlags = newAuditLog(b)
	b.Cleanup(func() { suite.ServerFlags = nil })
	masters := min(3, nodes/3)
	t.World = suite.NewAlone(b, h.Options{Uninstalled: true, Cluster: sandbox.Options{
		Masters: masters, Workers: nodes - masters, Delays: sandbox.Delays{Workloads: time.Nanosecond, PodStart: time.Nanosecond},
	}})
	// Both get the kinds that a real cluster has before its network operator starts.
	_, err := realstock.Prepare(b.Context(), suite.Server(b))
	h.Must(b, err)
	groups := access.OperatorGroups()
	if operator == stock {
		groups = []string{"system:masters"}
	}
	t.kubeconfig, err = suite.Server(b).KubeconfigFor(access.OperatorUser, groups...)
	h.Must(b, err)
	return t
}

func (t *trial) run() {
	t.install()
	if !*quick {
		t.everydayWork()
	}
	t.recordMemory("Resident memory")
	// Stock's timers decide how it recovers, whatever the number of nodes.
	recoveryVaries := t.operator != stock || t.nodes <= smallest
	if !*quick && recoveryVaries {
		t.deleteDaemonSet()
		t.failApply()
		t.killAndRestart()
	}
	if t.operator != stock {
		t.migrate()
	}
	t.recordPeakMemory()
	t.kill()
}

func (t *trial) everydayWork() {
	if t.nodes <= smallest {
		t.idle()
	}
	t.relabel()
	t.edit()
}

func (t *trial) start() {
	if t.operator == stock {
		process, err := realstock.Start(t.b.Context(), suite.Server(t.b), realstock.Options{Dir: *stockDir, Kubeconfig: t.kubeconfig})
		h.Must(t.b, err)
		t.pid, t.kill = process.Pid(), func() { h.Must(t.b, process.Kill()) }
		t.b.Cleanup(t.kill)
		return
	}
	// Stock inherits no environment, so neither operator gets the caller's garbage collector setting.
	program := filepath.Join(t.programs, "cluster-network-operator")
	process := h.Launch(t.b, []string{"POD_NAME=network-operator", "GOGC="}, program,
		"start", "--kubeconfig", t.kubeconfig, "--metrics-bind-address=0", "--health-probe-bind-address=0")
	t.pid, t.kill = process.Pid(), process.Kill
}

func (t *trial) cpuSeconds() float64 {
	stat, err := t.process().Stat()
	h.Must(t.b, err)
	return stat.CPUTime()
}

func (t *trial) process() procfs.Proc {
	process, err := procfs.NewProc(t.pid)
	h.Must(t.b, err)
	return process
}

func (t *trial) recordMemory(measure string) {
	status, err := t.process().NewStatus()
	h.Must(t.b, err)
	t.record(measure, "MiB", float64(status.VmRSS)/(1<<20))
	t.record(measure+", without the program's file", "MiB", float64(status.RssAnon)/(1<<20))
}

func (t *trial) recordPeakMemory() {
	status, err := t.process().NewStatus()
	h.Must(t.b, err)
	t.record("Resident memory at its peak", "MiB", float64(status.VmHWM)/(1<<20))
}

func (t *trial) record(measure, unit string, value float64) {
	t.b.Logf("%s: %.3g %s", measure, value, unit)
	t.results.add(measure, unit, t.operator, value)
}

// await returns how long something took to hold. It asks less often the longer it waits, to stay out of the way.
func (t *trial) await(what string, holds func() bool) time.Duration {
	t.b.Helper()
	began := time.Now()
	for !holds() {
		if time.Since(began) > patience {
			t.b.Fatalf("never happened: %s\n%+v", what, t.OperatorConfig().Status.Conditions)
		}
		time.Sleep(min(10*time.Millisecond+time.Since(began)/100, 500*time.Millisecond))
	}
	return time.Since(began)
}

// settle waits until the operator is healthy and has written nothing for a moment.
func (t *trial) settle() {
	t.await("the operator is at rest", func() bool {
		return t.healthy() && len(t.audit.since(t.b, time.Now().Add(-2*time.Second))) == 0
	})
}

func (t *trial) healthy() bool {
	return t.Condition("Available").Status == "True" && t.Condition("Progressing").Status == "False" &&
		t.Condition("Degraded").Status == "False" && t.ClusterConfig().Status.NetworkType != ""
}

// median repeats a measure up to five times, while that is quick.
func median(measure func(round int) time.Duration) float64 {
	var samples []time.Duration
	for began := time.Now(); len(samples) < 5 && time.Since(began) < 15*time.Second; {
		samples = append(samples, measure(len(samples)))
	}
	slices.Sort(samples)
	return samples[len(samples)/2].Seconds()
}
