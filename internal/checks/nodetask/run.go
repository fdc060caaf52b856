// Package nodetask runs scripts on chosen nodes, in short-lived pods that report in their termination messages.
//
// A Run never blocks and starts no goroutine: each Step creates, collects and deletes what it can. It lives only
// in memory. After a crash, its owner's next Run removes the old pods by their labels and begins again.
// If none comes, they expire.
package nodetask

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// PodsAtOnce bounds the pods of all runs together, whatever the number of nodes.
	PodsAtOnce = 20
	// PollInterval is how soon an unfinished Run should be stepped again.
	PollInterval = time.Second
	// DefaultNodeTimeout is how long a pod has to answer, unless Options say otherwise.
	DefaultNodeTimeout = 2 * time.Minute
)

// Owner says whose pods they are. An owner has one Run at a time, and never removes another owner's pods.
type Owner string

// The owners.
const (
	Check    Owner = "check"    // a command run by hand
	Workflow Owner = "workflow" // whichever runner drives the workflow
)

// Options are common to every task.
type Options struct {
	// Owner is Check if empty.
	Owner Owner
	// Image is what the pods run. If it is empty, the first Step asks Image.
	Image string
	// NodeTimeout is DefaultNodeTimeout if zero.
	NodeTimeout time.Duration
	// Now is time.Now if nil.
	Now func() time.Time
}

// Task is the work of a Run.
type Task struct {
	// Name is one lower-case word, for the pods' names and labels.
	Name string
	// RunLabel is a further label, if any, that holds the run's ID.
	RunLabel string
	// Rounds are called in turn, each when all the jobs of the last have ended.
	Rounds []Round
}

// Round returns jobs that may run side by side. After an error that is not Final, the next Step calls it again.
type Round func(context.Context) ([]*Job, error)

// Progress says how far a Run has come.
type Progress struct {
	// Done and Total count the nodes of the present round.
	Done, Total int
	// Finished is true once every job has ended and the pods are gone.
	Finished bool
}

// Run is one task under way. It is not safe for concurrent use.
type Run struct {
	options Options
	task    Task
	api     client.Client
	id      string

	// wrote is true once anything may have been created, and begun once the run's policy exists.
	wrote, begun bool
	// expiry is nil where the run may not make one.
	expiry *expiry
	// round holds the present jobs, and roundsBegun counts the task's rounds that have been called.
	round       []*Job
	roundsBegun int
	// held are the jobs of any round whose pods must go on running.
	held []*Job
	// made numbers the pods. A node's name could be too long for one.
	made int
	// quotaFullSince is set while a quota has no room for even one of the run's pods.
	quotaFullSince time.Time

	// over is true when only the cleaning up is left. failure is why, unless every job ended.
	over, cleaned bool
	failure       error
}

// New prepares a run, and sends no request. The client must not read from a cache.
func New(api client.Client, options Options, task Task) *Run {
	options.Owner = cmp.Or(options.Owner, Check)
	options.NodeTimeout = cmp.Or(options.NodeTimeout, DefaultNodeTimeout)
	if options.Now == nil {
		options.Now = time.Now
	}
	return &Run{options: options, task: task, api: api, id: rand.String(5)}
}

// Step does what can be done now. After an error that is Final, the run is over and has removed its pods.
// After any other error, such as a failed request, it may be stepped again.
func (r *Run) Step(ctx context.Context) (Progress, error) {
	if !r.over {
		err := r.advance(ctx)
		if Final(err) {
			r.over, r.failure = true, err
		} else if err != nil {
			return r.progress(), err
		}
	}
	if !r.over {
		return r.progress(), nil
	}
	// Trying again would not get past a refusal.
	if err := r.Close(ctx); err != nil && !apierrors.IsForbidden(err) {
		return r.progress(), err
	}
	progress := r.progress()
	progress.Finished = r.failure == nil
	return progress, r.failure
}

// Image returns what the pods run, once the first of them has been made.
func (r *Run) Image() string { return r.options.Image }

// Close removes the run's pods, and ends it if it is not over.
func (r *Run) Close(ctx context.Context) error {
	if !r.over {
		r.over, r.failure = true, &BrokenError{Reason: "the run was closed before it finished"}
	}
	if !r.wrote || r.cleaned {
		return nil
	}
	if err := remove(ctx, r.api, client.MatchingLabels{runLabel: r.id}); err != nil {
		return fmt.Errorf("removing the probe pods: %w", err)
	}
	r.cleaned = true
	return nil
}

func (r *Run) advance(ctx context.Context) error {
	room := 0
	if r.begun {
		err := r.renewExpiry(ctx)
		if err != nil {
			return err
		}
		if room, err = r.collect(ctx); err != nil {
			return err
		}
	}
	for r.roundEnded() {
		if err := r.missingImage(); err != nil {
			return err
		}
		if r.roundsBegun == len(r.task.Rounds) {
			r.over = true
			return nil
		}
		jobs, err := r.task.Rounds[r.roundsBegun](ctx)
		if err != nil {
			return err
		}
		r.round = jobs
		r.roundsBegun++
	}
	if !r.begun {
		if err := r.begin(ctx); err != nil {
			return err
		}
		return r.advance(ctx)
	}
	return r.start(ctx, room)
}

// begin removes what the owner's earlier runs have made, which ends one that still lives.
func (r *Run) begin(ctx context.Context) error {
	if r.options.Image == "" {
		image, err := Image(ctx, r.api)
		if err != nil {
			return unavailableIfRefused(err)
		}
		r.options.Image = image
	}
	if err := Sweep(ctx, r.api, r.options.Owner); err != nil {
		return unavailableIfRefused(fmt.Errorf("removing an earlier check's pods: %w", err))
	}
	r.expiry = nil
	if err := r.startExpiry(ctx); err != nil {
		return err
	}
	if err := r.create(ctx, r.policy()); err != nil {
		return unavailableIfRefused(fmt.Errorf("creating the probes' network policy: %w", err))
	}
	r.begun = true
	return nil
}

// create is never cut short, or its object could appear after the clean-up.
// An object that exists already is from a try whose answer was lost.
func (r *Run) create(ctx context.Context, obj client.Object) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r.wrote = true
	return client.IgnoreAlreadyExists(r.api.Create(context.WithoutCancel(ctx), obj))
}

// start creates pods for the waiting jobs while there is room.
func (r *Run) start(ctx context.Context, room int) error {
	for _, job := range r.round {
		if room <= 0 {
			return nil
		}
		if job.state != waiting {
			continue
		}
		if job.podName == "" {
			r.made++
			job.podName = fmt.Sprintf("%s-%d", r.name(), r.made)
		}
		err := r.create(ctx, r.pod(job))
		switch {
		case err == nil:
			job.state, job.accepted, job.deadline = active, true, r.options.Now().Add(r.options.NodeTimeout)
			r.quotaFullSince = time.Time{}
			room--
		case overQuota(err):
			return r.awaitQuota(err)
		case refused(err) && r.count(func(j *Job) bool { return j.accepted }) > 0:
			r.end(job, nil, fmt.Sprintf("was refused: %.200s", oneLine(err.Error())))
		default:
			return unavailableIfRefused(fmt.Errorf("creating a probe pod on %s: %w", job.Node, err))
		}
	}
	return nil
}

// awaitQuota waits for one of the run's own pods to make room, or for a while if it has none.
// The room of a deleted pod comes free only once the quota's controller has seen it go.
func (r *Run) awaitQuota(refusal error) error {
	if r.count(func(j *Job) bool { return j.state == active }) > 0 {
		return nil
	}
	now := r.options.Now()
	if r.quotaFullSince.IsZero() {
		r.quotaFullSince = now
	}
	if now.Sub(r.quotaFullSince) < r.options.NodeTimeout {
		return nil
	}
	return quotaFull(refusal)
}

// count counts jobs of the present round.
func (r *Run) count(which func(*Job) bool) (n int) {
	for _, job := range r.round {
		if which(job) {
			n++
		}
	}
	return n
}

func (r *Run) roundEnded() bool {
	return r.count(func(j *Job) bool { return j.state != ended }) == 0
}

// missingImage reports a round in which no node at all could get the image.
func (r *Run) missingImage() error {
	if len(r.round) == 0 || r.count(func(j *Job) bool { return !j.lacksImage }) > 0 {
		return nil
	}
	last := r.round[len(r.round)-1]
	return &UnavailableError{Cause: NoImage, Err: fmt.Errorf("no pod of image %s would run; on %s, the %s %s",
		r.options.Image, last.Node, last.What, last.fault)}
}

func (r *Run) progress() Progress {
	unfinished := map[string]bool{}
	for _, job := range r.round {
		unfinished[job.Node] = unfinished[job.Node] || job.state != ended
	}
	progress := Progress{Total: len(unfinished)}
	for _, is := range unfinished {
		if !is {
			progress.Done++
		}
	}
	return progress
}

func (r *Run) end(job *Job, pod *corev1.Pod, fault string) {
	job.state, job.fault = ended, fault
	var err error
	if fault == "" {
		err = job.Answered(answerOf(pod))
	}
	if err != nil {
		job.fault = err.Error()
	}
	if job.fault != "" {
		job.Failed(&NoAnswerError{Node: job.Node, Reason: "the " + job.What + " " + job.fault})
	} else if job.Hold {
		r.held = append(r.held, job)
	}
}
