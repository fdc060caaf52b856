package sandbox

import (
	"context"
	"fmt"
	"log"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"

	"github.com/cnoctl/cnoctl/internal/sandbox/oracle"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
	"github.com/cnoctl/cnoctl/internal/sandbox/workloads"
)

// StartPlainCluster is StartCluster for Kubernetes without OpenShift: the nodes
// node-0.. and their workloads are simulated, and nothing else. Delays scale from pace.
func (s *Server) StartPlainCluster(ctx context.Context, nodes int, pace time.Duration) (*Cluster, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range nodes {
		node := &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("node-%d", i), Labels: map[string]string{corev1.LabelOSStable: "linux"}},
			Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
		}
		if err := s.Client.Create(ctx, node); err != nil {
			return nil, fmt.Errorf("create node %s: %w", node.Name, err)
		}
	}
	informers, cached, err := s.newCachedClient()
	if err != nil {
		return nil, err
	}
	env := sim.Env{Client: cached, Clock: clock.RealClock{}, Board: sim.NewBoard(), Delays: Delays{}.Scaled(pace)}
	ledger := oracle.NewLedger(s.Client, env.Clock, oracle.Options{})
	cluster := &Cluster{
		Client: s.Client, clock: env.Clock, board: env.Board, ledger: ledger, loops: []*sim.Loop{workloads.Loop(env, ledger)},
		driver: &driver{cache: informers, log: log.New(s.log, "sandbox: ", 0)},
	}
	if err := cluster.driver.start(ctx, cluster); err != nil {
		cluster.Stop()
		return nil, fmt.Errorf("start the simulators: %w", err)
	}
	s.cluster = cluster
	return cluster, nil
}
