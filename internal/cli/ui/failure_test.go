package ui

import (
	"errors"
	"strings"
	"testing"

	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
)

func TestALogTellsOfAFailureOnceAndGoesOn(t *testing.T) {
	var out strings.Builder
	log := NewProgress(&out, noScreen, rt.Now)
	for done := range 3 {
		log.Failing(errors.New("etcd is full"))
		log.Show(rolling(t, done, 2))
	}
	if text := out.String(); strings.Count(text, "etcd is full") != 1 || !strings.Contains(text, "pool worker 2/2") {
		t.Errorf("got:\n%s", text)
	}
}

func TestAScreenShowsAFailureBesideTheStatusAndKeepsItAtTheEnd(t *testing.T) {
	var out strings.Builder
	progress := NewProgress(&out, screen(200, 24), rt.Now)
	progress.Failing(errors.New("etcd is full"))
	progress.Show(rolling(t, 1, 2))
	if text := out.String(); !strings.Contains(text, "Step 1/2") || !strings.Contains(text, "etcd is full; still trying") {
		t.Errorf("got:\n%s", text)
	}
	out.Reset()
	progress.Close()
	if text := out.String(); !strings.HasSuffix(text, "Warning: etcd is full\n") {
		t.Errorf("at the end:\n%s", text)
	}
}
