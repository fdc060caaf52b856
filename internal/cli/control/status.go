package control

import (
	"context"
	"fmt"
	"time"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/commit"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/status"
)

// Status is where a cluster's network stands. Its JSON form is promised.
type Status struct {
	// Verdict and its reason, Pods and Unread are set by Overview alone.
	Verdict       Verdict `json:"verdict,omitempty"`
	VerdictReason string  `json:"verdictReason,omitempty"`

	Cluster *networkchange.Cluster `json:"cluster,omitempty"`

	Operator        cluster.Mode `json:"operator"`
	OperatorRunning bool         `json:"operatorRunning"`
	// Release is the OpenShift version.
	Release string `json:"release,omitempty"`
	// Runner is who advances workflows just now; empty if nobody does.
	Runner  string  `json:"runner,omitempty"`
	Network Network `json:"network"`
	// Plugin is set if the network type is a third party's.
	Plugin *Plugin `json:"plugin,omitempty"`
	// Workflow is the running one, else the last; null if there has been none.
	Workflow *Workflow          `json:"workflow"`
	Pools    []mco.PoolProgress `json:"pools"`
	// DegradedPools has a fault for each such pool, whether or not a workflow waits for it.
	DegradedPools []mco.PoolFault `json:"degradedPools,omitempty"`
	Pods          *Pods           `json:"pods,omitempty"`
	// Degraded is the operator's own complaint.
	Degraded string `json:"degraded,omitempty"`
	// UpgradesHeld says whether minor upgrades are held back. It is set while a workflow reboots nodes, or changes running pods, beside stock.
	UpgradesHeld *bool `json:"upgradesHeld,omitempty"`
	// LiveUnfinished is set if a live change of the MTU has lost its workflow.
	LiveUnfinished bool `json:"liveUnfinished,omitempty"`
	// Addons is set if the cluster has, or has had, a NetworkAddonsConfig.
	Addons *Addons `json:"addons,omitempty"`
	// Notes are the other things that a person should know.
	Notes  []string `json:"notes,omitempty"`
	Unread []Unread `json:"unread,omitempty"`

	// announced is set once the conditions have caught up with the workflow.
	announced bool
	// view and machines spare Overview a second reading.
	view     *cluster.View
	machines *mco.Snapshot
	// unfinished says what is left of a change that no workflow is making, if anything is.
	unfinished string
}

// Network is the gist of the applied spec.
type Network struct {
	Type  string `json:"type,omitempty"`
	MTU   uint32 `json:"mtu,omitempty"`
	IPsec string `json:"ipsec,omitempty"`
	// MigratingFrom is the old MTU while a migration to MTU is under way.
	MigratingFrom uint32 `json:"migratingFrom,omitempty"`

	// The rest is set by Overview alone.
	ClusterNetwork []operv1.ClusterNetworkEntry `json:"clusterNetwork,omitempty"`
	ServiceNetwork []string                     `json:"serviceNetwork,omitempty"`
	NodeSubnets    []config.NodeSubnets         `json:"nodeSubnets,omitempty"`
	// GatewayMode is shared or local, under OVN-Kubernetes.
	GatewayMode string `json:"gatewayMode,omitempty"`
	// AdditionalNetworks has the namespace and name of each, sorted.
	AdditionalNetworks []string `json:"additionalNetworks,omitempty"`
}

// Workflow is a workflow as people see it.
type Workflow struct {
	ID    string        `json:"id"`
	Kind  string        `json:"kind"`
	Phase machine.Phase `json:"phase"`
	Step  int           `json:"step"`
	Steps int           `json:"steps"`
	// Summary says what the step does.
	Summary string        `json:"summary,omitempty"`
	Message string        `json:"message"`
	Blocked *machine.Mark `json:"blocked,omitempty"`
	Paused  *machine.Mark `json:"paused,omitempty"`
	// Causes has all that blocks, slows or holds the workflow, faults first.
	Causes []Cause `json:"causes,omitempty"`
	// AbortedBy is set once the steps are those of the way back.
	AbortedBy      string    `json:"abortedBy,omitempty"`
	ApprovedBy     string    `json:"approvedBy,omitempty"`
	RebootsPerNode int       `json:"rebootsPerNode"`
	RequestedBy    string    `json:"requestedBy,omitempty"`
	StartedAt      time.Time `json:"startedAt"`
	EndedAt        time.Time `json:"endedAt,omitzero"`
	Ticket         string    `json:"ticket,omitempty"`
	// Reboots is how many there were in all, in the rounds that are over. It is absent if they were not counted.
	Reboots *int `json:"reboots,omitempty"`
	// Proofs are those of the plan or, after an abort, of the plan that was left.
	Proofs []Proof `json:"proofs,omitempty"`
	// Unproven says which proofs the workflow goes without, and why.
	Unproven []string `json:"unproven,omitempty"`
	// Commit is what Git must hold after it. Only the end of a command, and the history of one workflow, fill it in.
	Commit commit.Objects `json:"commit,omitempty"`
	// Estimate is set while nodes reboot, once there is evidence for one.
	Estimate *Estimate `json:"estimate,omitempty"`

	// Schedule is set while a workflow runs under one.
	Schedule *Timetable `json:"schedule,omitempty"`
	// Resource is NetworkAddonsConfig for a workflow of the add-ons, and else empty.
	Resource string `json:"resource,omitempty"`

	Record *store.Workflow `json:"-"`
	// AddonsPlan is set along with Resource. Record then holds an outline of it.
	AddonsPlan *addons.Plan `json:"-"`
	// AbortedAddonsPlan is the one that AddonsPlan is the way back from, if it is one.
	AbortedAddonsPlan *addons.Plan `json:"-"`
}

// WorkflowOf presents a record; nil gives nil.
func WorkflowOf(w *store.Workflow) *Workflow {
	if w == nil {
		return nil
	}
	shown := &Workflow{
		ID: w.ID, Kind: w.Kind, Phase: w.Phase, Step: min(w.Step, w.Plan.Len()), Steps: w.Plan.Len(),
		Message: status.Describe(w), Blocked: w.Blocked, Paused: w.Paused, ApprovedBy: w.ApprovedBy, RebootsPerNode: w.Plan.RebootsPerNode,
		RequestedBy: w.RequestedBy, StartedAt: w.CreatedAt, EndedAt: w.EndedAt, Record: w,
		Proofs: proofsOf(w), Unproven: unproven(w), Causes: recordedCauses(w.Blocked, w.Paused),
		Ticket: w.Ticket, Reboots: rebootsOf(w),
	}
	if w.Aborting() {
		shown.AbortedBy = w.Abort.By
	}
	if shown.Step > 0 {
		shown.Summary = w.Plan.Steps[shown.Step-1].Summary
	}
	return shown
}

// History returns the workflows on record, newest first.
func (s *Session) History(ctx context.Context) ([]*Workflow, error) {
	view, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	records, err := view.Records.History()
	history := make([]*Workflow, len(records))
	for i, w := range records {
		history[i] = WorkflowOf(w)
	}
	return history, err
}

// Status reads where things stand.
func (s *Session) Status(ctx context.Context) (*Status, error) {
	st, err := s.statusOf(ctx, "")
	if err != nil {
		return nil, err
	}
	if err := s.addUpgradeHold(ctx, st); err != nil {
		return nil, err
	}
	if st.Cluster, err = s.Identify(ctx); err != nil {
		return nil, err
	}
	st.Release = st.Cluster.Release
	return st, nil
}

// statusOf shows the workflow with an ID, even if a newer one has begun; with none, the current one.
func (s *Session) statusOf(ctx context.Context, id string) (*Status, error) {
	view, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	w, err := view.Records.Find(id)
	if err != nil {
		return nil, err
	}
	operator, err := s.Cluster.Detect(ctx)
	if err != nil {
		return nil, err
	}
	machines, err := s.Cluster.Machines(ctx)
	if err != nil {
		return nil, err
	}
	runner, err := s.backend.Runner(ctx, s.Cluster)
	if err != nil {
		return nil, err
	}
	liveUnfinished, err := s.liveUnfinished(ctx, view)
	if err != nil {
		return nil, err
	}
	pools := append([]mco.PoolProgress{}, machines.Progress(workflow.MachineGoal(w))...)
	st := &Status{
		Runner: runner, Degraded: view.DegradedMessage(), DegradedPools: machines.DegradedPools(),
		view: view, machines: machines,
		Operator: operator.Mode, OperatorRunning: operator.Alive, Network: networkOf(view.Records.Applied),
		Workflow: WorkflowOf(asOfNow(w, pools)), Pools: pools, LiveUnfinished: liveUnfinished,
		Notes:     s.notes(view, operator, runner, machines, liveUnfinished),
		announced: w != view.Records.Current || w != nil && view.Condition(status.WorkflowComplete).Reason == string(w.Phase),
	}
	if w != nil {
		st.Workflow.Estimate = estimate(w, st.Pools, machines.Pace, s.Cluster.Now())
		st.Workflow.addSchedule(machines, s.Cluster.Now())
	}
	if err := s.addPresentCauses(ctx, st.Workflow, machines); err != nil {
		return nil, err
	}
	orphaned, err := s.runner(view).OrphanedPause(ctx)
	if err != nil {
		return nil, err
	}
	if orphaned != nil && !liveUnfinished {
		st.Notes = append(st.Notes, orphaned.Message+"; carry on with: "+orphaned.Next)
	}
	return st, s.addPlugin(ctx, st, view)
}

func networkOf(applied *operv1.NetworkSpec) Network {
	if applied == nil {
		return Network{}
	}
	network := Network{Type: string(applied.DefaultNetwork.Type), MTU: config.PodMTU(applied)}
	if applied.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes {
		network.IPsec = string(config.IPsecMode(applied))
	}
	if config.LiveMigration(applied) || config.ThirdParty(applied) {
		return network
	}
	if m := config.MTUMigration(applied); m != nil && m.Network != nil && m.Network.From != nil {
		network.MigratingFrom = *m.Network.From
	}
	return network
}

const liveMigrationNote = "the network operator is migrating the cluster to another network plugin, live"

func (s *Session) notes(
	view *cluster.View, operator cluster.Operator, runner string, machines *mco.Snapshot, liveUnfinished bool,
) (notes []string) {
	records := view.Records
	if !operator.Alive {
		notes = append(notes, "the network operator is not running, and nothing moves until it is back")
	}
	if view.Unmanaged() {
		notes = append(notes, cluster.UnmanagedMark().Message)
	}
	if liveUnfinished {
		return append(notes, LiveUnfinishedNote)
	}
	if records.Running() != nil {
		return append(notes, s.backend.Notes(view, runner)...)
	}
	if operator.Mode == cluster.Stock && view.LiveMigration() {
		return append(notes, liveMigrationNote+"; follow it with: oc get network.config.openshift.io cluster -o yaml")
	}
	if config.ThirdParty(records.Applied) && config.MTUMigration(records.Applied) != nil {
		return append(notes, "spec.migration.mtu is set under a third-party plugin; "+
			"remove it as that plugin's procedure says, which reboots every node")
	}
	if network := networkOf(records.Applied); network.MigratingFrom != 0 {
		return append(notes, fmt.Sprintf("an MTU migration from %d to %d was started by hand; finish it safely with: cnoctl migrate mtu --to %d",
			network.MigratingFrom, network.MTU, network.MTU))
	}
	for _, pool := range machines.MixedPools() {
		notes = append(notes, "an MTU migration has left pool "+pool+" mixed")
	}
	return notes
}
