package operator

import (
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

func TestMain(m *testing.M) {
	// With no logger set, controller-runtime prints a stack trace at the first log line after 30 seconds.
	log.SetLogger(logr.Discard())
	m.Run()
}
