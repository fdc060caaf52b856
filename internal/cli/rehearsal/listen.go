package rehearsal

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/cnoctl/cnoctl/internal/cli/control"
)

const (
	// contactFile, beside the kubeconfig, tells other processes how to reach a sandbox's drills.
	contactFile = "sandbox-drills.json"
	// loopback is the only address that drills are served on, or sent to.
	loopback = "127.0.0.1"

	faultPath, healPath, reportPath = "/fault", "/heal", "/report"

	drillTimeout = 30 * time.Second
)

// contact is the content of contactFile. Its token keeps the machine's other users out.
type contact struct {
	Port  int    `json:"port"`
	Token string `json:"token"`
}

func (c contact) authorization() string { return "Bearer " + c.Token }

// nothing is the body of a request that has no parameters.
type nothing struct{}

// ServeDrills lets a Remote on the kubeconfig's folder reach this rehearsal, until stop is called.
func (r *Rehearsal) ServeDrills() (stop func() error, _ error) {
	return serveDrills(filepath.Dir(r.Server.Kubeconfig), &drills{cluster: r.Cluster, hosted: r.options.Cluster.Hosted, reboots: r.Reboots})
}

func serveDrills(dir string, d *drills) (stop func() error, _ error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	if err != nil {
		return nil, err
	}
	own := contact{Port: listener.Addr().(*net.TCPAddr).Port, Token: rand.Text()}
	path := filepath.Join(dir, contactFile)
	if err := own.write(path); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	routes := http.NewServeMux()
	routes.Handle("POST "+faultPath, handle(own, d.stage))
	routes.Handle("POST "+healPath, handle(own, d.heal))
	routes.Handle("POST "+reportPath, handle(own, d.report))
	server := &http.Server{Handler: routes, ReadTimeout: drillTimeout}
	go server.Serve(listener) //nolint:errcheck // it ends only when it is closed
	return func() error { return errors.Join(os.RemoveAll(path), server.Close()) }, nil
}

// write replaces what a killed sandbox has left, with a file that only its owner can read.
func (c contact) write(path string) error {
	file, err := os.CreateTemp(filepath.Dir(path), contactFile)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(c), file.Close(), os.Rename(file.Name(), path)); err != nil {
		return errors.Join(err, os.RemoveAll(file.Name()))
	}
	return nil
}

func handle[In, Out any](own contact, do func(context.Context, In) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte(own.authorization())) != 1 {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		var in In
		if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		out, err := do(r.Context(), in)
		_, refused := errors.AsType[*control.Refused](err)
		switch {
		case refused:
			http.Error(w, err.Error(), http.StatusConflict)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		default:
			_ = json.NewEncoder(w).Encode(out) // the caller notices an answer that is cut short
		}
	}
}
