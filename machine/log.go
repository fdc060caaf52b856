package machine

import (
	"slices"
	"strings"
	"time"
	"unicode"
)

// Log is what people did to a workflow, and what it did to the nodes, for whoever audits it. Nothing is ever decided from it.
type Log struct {
	// Entries are in the order in which they were made.
	Entries []LogEntry `json:"entries,omitempty"`
	// Dropped counts the entries that made room for newer ones. They stood after the first KeptFirst.
	Dropped int `json:"dropped,omitempty"`
	// Reboots has a count for each round that is over.
	Reboots []RebootCount `json:"reboots,omitempty"`
}

// LogEntry is one thing that happened to a workflow.
type LogEntry struct {
	At     time.Time `json:"at"`
	Action LogAction `json:"action"`
	By     string    `json:"by,omitempty"`
	// Step is where the workflow stood, and Back marks a step of the way back.
	Step int  `json:"step"`
	Back bool `json:"back,omitempty"`
	// Pool is set where one pool was meant.
	Pool string `json:"pool,omitempty"`
	// Detail is the reason that a person gave, or what was changed.
	Detail string `json:"detail,omitempty"`
}

// LogAction says what a LogEntry records.
type LogAction string

// The actions in a log.
const (
	LogApproved    LogAction = "Approved"
	LogPaused      LogAction = "Paused"
	LogResumed     LogAction = "Resumed"
	LogReleased    LogAction = "Released"
	LogRescheduled LogAction = "Rescheduled"
	LogAborted     LogAction = "Aborted"
	LogTicketSet   LogAction = "TicketSet"
)

// KeptFirst is how many of its oldest entries a full log keeps.
const KeptFirst = 20

const (
	maxLogEntries = 100
	maxLogName    = 100
	maxLogDetail  = 300
)

// Note adds an entry to the log, at the step where the workflow stands. Long text is cut.
func (r *Record[P]) Note(entry LogEntry) {
	entry.At, entry.Step, entry.Back = stamp(entry.At), r.Step, r.Aborting()
	entry.By, entry.Pool = oneLine(entry.By, maxLogName), oneLine(entry.Pool, maxLogName)
	entry.Detail = oneLine(entry.Detail, maxLogDetail)
	entries := append(slices.Clone(r.Log.Entries), entry)
	if excess := len(entries) - maxLogEntries; excess > 0 {
		entries = slices.Delete(entries, KeptFirst, KeptFirst+excess)
		r.Log.Dropped += excess
	}
	r.Log.Entries = entries
}

// oneLine returns text that is safe to print, of at most limit bytes.
func oneLine(text string, limit int) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	text = strings.Join(words, " ")
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("...")], "") + "..."
}

// RebootCount is how many nodes rebooted for one step.
type RebootCount struct {
	Step  int  `json:"step"`
	Back  bool `json:"back,omitempty"`
	Nodes int  `json:"nodes"`
	// At is when the step's round ended, or was cut short by an abort.
	At time.Time `json:"at"`
}

// NoteReboots keeps the count for the running step, in place of any earlier one.
func (r *Record[P]) NoteReboots(nodes int, now time.Time) {
	count := RebootCount{Step: r.Step, Back: r.Aborting(), Nodes: nodes, At: stamp(now)}
	r.Log.Reboots = without(r.Log.Reboots, func(c RebootCount) bool { return c.Step == count.Step && c.Back == count.Back })
	r.Log.Reboots = append(r.Log.Reboots, count)
}
