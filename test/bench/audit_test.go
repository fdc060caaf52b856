package bench_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/internal/access"
	h "github.com/cnoctl/cnoctl/test/harness"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- level: None
  resources: [{group: coordination.k8s.io}, {group: authentication.k8s.io}, {group: authorization.k8s.io}]
- level: Metadata
  users: ["` + access.OperatorUser + `"]
  verbs: [create, update, patch, delete, deletecollection]
`

// auditLog is the API server's own list of the operator's writes, leases and questions about permissions aside.
type auditLog string

type write struct {
	Verb           string
	ObjectRef      object
	StageTimestamp time.Time
}

type object struct{ APIGroup, Resource, Namespace, Name string }

func newAuditLog(b *testing.B) (auditLog, map[string]string) {
	policy, log := filepath.Join(b.TempDir(), "policy.yaml"), filepath.Join(b.TempDir(), "audit.log")
	h.Must(b, os.WriteFile(policy, []byte(auditPolicy), 0o600))
	return auditLog(log), map[string]string{"audit-policy-file": policy, "audit-log-path": log}
}

func (l auditLog) since(b *testing.B, start time.Time) (writes []write) {
	text, err := os.ReadFile(string(l))
	h.Must(b, err)
	for line := range strings.Lines(string(text)) {
		// A line without its end is still being written.
		if !strings.HasSuffix(line, "\n") {
			break
		}
		var w write
		h.Must(b, json.Unmarshal([]byte(line), &w))
		writes = append(writes, w)
	}
	return slices.DeleteFunc(writes, func(w write) bool { return w.StageTimestamp.Before(start) })
}

// objectsOf counts the objects written. An event is a write, and no object of the network's.
func objectsOf(writes []write) int {
	objects := map[object]bool{}
	for _, w := range writes {
		if w.ObjectRef.Resource != "events" {
			objects[w.ObjectRef] = true
		}
	}
	return len(objects)
}
