package sandbox_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

func TestCorrectMigrationRebootsTwiceAndLosesNothing(t *testing.T) {
	t0 := time.Now()
	lap := func(s string) { fmt.Println("TIMING", s, time.Since(t0)); t0 = time.Now() }
	w := onServer(t, sandbox.Options{})
	lap("cluster")
	w.install(1400)
	lap("install")
	w.begin(1400, 1354, 1500)
	w.awaitRound(1)
	lap("round")
	w.finish(1354)
	w.awaitRound(2)
	lap("round")
	w.expectReboots(2)
	w.expectNoViolation()
	must(t, server.Reset(context.Background()))
	lap("reset")
	onServer(t, sandbox.Options{})
	lap("cluster")
}
