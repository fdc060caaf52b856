package e2e_test

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// fleet is a kubeconfig whose contexts each lead to a server of their own, on loopback.
type fleet struct {
	t      *testing.T
	config *clientcmdapi.Config
}

func (f fleet) add(name, server string) {
	f.config.Clusters[name] = &clientcmdapi.Cluster{Server: server}
	f.config.Contexts[name] = &clientcmdapi.Context{Cluster: name}
}

func (f fleet) serve(name string, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	f.t.Cleanup(server.Close)
	f.add(name, server.URL)
	return server
}

// addRefusing gives a context the near end of an open connection: a port that is ours, and on which nothing listens.
func (f fleet) addRefusing(name string, other *httptest.Server) {
	held, err := net.Dial("tcp", other.Listener.Addr().String())
	h.Must(f.t, err)
	f.t.Cleanup(func() { h.Must(f.t, held.Close()) })
	f.add(name, "http://"+held.LocalAddr().String())
}

func (f fleet) status(args ...string) h.Result {
	path := filepath.Join(f.t.TempDir(), "kubeconfig")
	h.Must(f.t, clientcmd.WriteToFile(*f.config, path))
	return h.Start(f.t, strings.NewReader(""), append([]string{"status", "--kubeconfig", path}, args...)...).Wait()
}

// renamed passes requests on to the one real API server, and gives its cluster another name.
func renamed(t *testing.T, upstream *rest.Config, name string) http.Handler {
	target, err := url.Parse(upstream.Host)
	h.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(upstream)
	h.Must(t, err)
	proxy.ModifyResponse = func(response *http.Response) error {
		if !strings.Contains(response.Request.URL.Path, "/infrastructures/") {
			return nil
		}
		body, err := io.ReadAll(response.Body)
		if err != nil {
			return err
		}
		original := response.Body
		response.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte(`"sandbox"`), []byte(`"`+name+`"`))))
		response.Header.Del("Content-Length")
		return original.Close()
	}
	return proxy
}

func TestThirtyClustersAreReadSideBySideAndEachIsARow(t *testing.T) {
	const sound = 26
	w := suite.New(t, h.Options{})
	f := fleet{t, clientcmdapi.NewConfig()}

	// No cluster answers until all have been asked, so reading them in turn would never end.
	var asked atomic.Int32
	allAsked := make(chan struct{})
	for i := range sound {
		name := fmt.Sprintf("prod-%02d", i)
		cluster := renamed(t, w.CLIProxy.Config, name)
		arrive := sync.OnceFunc(func() {
			if asked.Add(1) == sound {
				close(allAsked)
			}
		})
		f.serve(name, func(out http.ResponseWriter, r *http.Request) {
			arrive()
			select {
			case <-allAsked:
				cluster.ServeHTTP(out, r)
			case <-r.Context().Done():
			}
		})
	}
	answering := func(code int) http.HandlerFunc {
		return func(out http.ResponseWriter, _ *http.Request) { out.WriteHeader(code) }
	}
	f.serve("prod-expired", answering(http.StatusUnauthorized))
	f.addRefusing("prod-off", f.serve("prod-overloaded", answering(http.StatusServiceUnavailable)))
	f.config.Contexts["prod-removed\x1b[2J"] = &clientcmdapi.Context{Cluster: "gone"}
	f.serve("anonymous", answering(http.StatusForbidden))
	f.serve("staging", func(http.ResponseWriter, *http.Request) { t.Error("a context that does not match was asked") })
	f.serve("slow", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })

	type result struct {
		Clusters []struct {
			Context, State, Error string
			Status                *struct{ Cluster struct{ Name string } }
		}
	}
	rows := h.Decode[result](t, f.status("--contexts", "prod-*", "--timeout", "1h", "-o", "json").Expect(exitDone).Stdout).Clusters
	h.Equal(t, "the rows", len(rows), 30)
	for i, row := range rows[:sound] {
		name := fmt.Sprintf("prod-%02d", i)
		if row.Context != name || row.State != "Healthy" || row.Status == nil || row.Status.Cluster.Name != name {
			t.Errorf("row %d is %+v", i, row)
		}
	}
	for i, want := range []string{"prod-expired Unreadable", "prod-off Unreachable", "prod-overloaded Unreachable", `no server for cluster "gone"`} {
		row := rows[sound+i]
		h.Contains(t, row.Context+" "+row.State+" "+row.Error, want)
	}

	text := f.status("--contexts", "prod-[0or]*", "--exit-code").Expect(5, "MTU 1400", "Install Succeeded", "connection refused", `prod-removed\x1b[2J`).Stdout
	h.Equal(t, "the lines", strings.Count(text, "\n"), 14)
	t.Log("\n" + text)
	f.status("--contexts", "prod-00", "--exit-code").Expect(exitDone)
	f.status("--contexts", "prod-expired").Expect(1, "Unreadable", "log in to this cluster again")
	f.status("--contexts", "anonymous").Expect(1, "Unreadable", "log in with: oc login")
	f.status("--contexts", "slow", "--timeout", "50ms").Expect(1, "Unreachable", "no full answer within 50ms", "no cluster could be read")
	h.Equal(t, "the writes", len(w.CLIWrites()), 0)

	w.HoldNode("worker-0", sandbox.StagePicked)
	w.Cnoctl(migrate(1354, "--yes", "--wait=false")...).Expect(exitDone)
	w.AwaitStage("worker-0", sandbox.StagePicked)
	f.status("--contexts", "prod-00").Expect(exitDone, "Changing", "MTUMigration 1/2", "MTU migrating from 1400 to 1354")
	w.DegradeNode("worker-0", "the disk is full")
	w.AwaitHeld(1, "the disk is full")
	f.status("--contexts", "prod-00", "--exit-code").Expect(5, "Blocked", "the disk is full")
}
