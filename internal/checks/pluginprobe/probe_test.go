package pluginprobe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"
)

func serve(t *testing.T, scheme string, handler http.Handler) *url.URL {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &url.URL{Scheme: scheme, Host: server.Listener.Addr().String()}
}

func TestAProbeReportsHowFarItGot(t *testing.T) {
	headerOnly := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set(peerHeader, "127.0.0.1") })
	redirect := http.RedirectHandler(serve(t, "http", Answer()).String(), http.StatusFound)
	prober := Prober{Timeout: time.Minute, Pause: time.Minute, Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		switch address {
		case "unknown:80":
			return nil, &net.OpError{Op: "dial", Err: &net.DNSError{Err: "no such host"}}
		case "closed:80":
			return nil, errors.New(strings.Repeat("refused ", 100))
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}}
	got := prober.Try(t.Context(), map[string]*url.URL{
		"whole": serve(t, "http", Answer()), "cut": serve(t, "http", headerOnly), "port": serve(t, "tcp", http.NotFoundHandler()),
		"stranger": serve(t, "http", http.NotFoundHandler()), "redirect": serve(t, "http", redirect),
		"unknown": {Scheme: "http", Host: "unknown:80"}, "closed": {Scheme: "tcp", Host: "closed:80"},
	})
	for name, want := range map[string]Attempt{
		"whole": {Complete, "127.0.0.1", ""}, "cut": {Reached, "127.0.0.1", "EOF"}, "port": {Complete, "", ""},
		"stranger": {Resolved, "", "something else answered: 404 Not Found"}, "redirect": {Resolved, "", "something else answered: 302 Found"},
		"unknown": {Unresolved, "", "dial: lookup : no such host"}, "closed": {Resolved, "", strings.Repeat("refused ", 20)},
	} {
		if got[name] != want {
			t.Errorf("%s: %+v, want %+v", name, got[name], want)
		}
	}
}

func TestAProbeWaitsForItsTargetToComeUp(t *testing.T) {
	var tries atomic.Int32
	prober := Prober{Timeout: time.Minute, Patience: time.Minute, Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
		if tries.Add(1) < 3 {
			return nil, &net.DNSError{}
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}}
	if got := prober.Try(t.Context(), map[string]*url.URL{"late": serve(t, "http", Answer())}); got["late"].Progress != Complete || tries.Load() != 3 {
		t.Errorf("%+v after %d tries", got, tries.Load())
	}
}

func TestTheLargestReportFitsATerminationMessage(t *testing.T) {
	const address = "fd01:1111:2222:3333:4444:5555:6666:7777"
	report := Report{Version, address, 9000, map[string]Attempt{}, &Interfaces{999, slices.Repeat([]string{"fifteen-letters"}, maxManaged)}}
	for i := range 10 {
		report.Attempts[fmt.Sprint("service-name", i)] = Attempt{Reached, address, strings.Repeat("x", longestError)}
	}
	if text, err := json.Marshal(report); err != nil || len(text) > 4096 {
		t.Errorf("%d bytes, %v", len(text), err)
	}
}

func TestInspectFindsThePluginsManagedInterfaces(t *testing.T) {
	links := []net.Interface{{Index: 2, Name: "eth0"}, {Index: 7, Name: "cali1"}, {Index: 8, Name: "cali2"}, {Index: 9, Name: "tunl0"}}
	managed := &fstest.MapFile{Data: []byte("[device]\nmanaged=true\nnm-owned=false\n")}
	state := fstest.MapFS{"2": managed, "7": {Data: []byte("[device]\nmanaged=false\n")}, "9": managed}
	got, err := Inspect(links, []string{"cali*", "tunl0"}, state)
	if err != nil || got.Matched != 3 || !slices.Equal(got.Managed, []string{"tunl0"}) {
		t.Errorf("%+v, %v", got, err)
	}
	if _, err := Inspect(links, []string{"*"}, os.DirFS(t.TempDir()+"/absent")); err == nil {
		t.Error("with no state to read, the interfaces passed as unmanaged")
	}
}

func TestMTUOfGoesByTheAddress(t *testing.T) {
	links, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	loopback := links[slices.IndexFunc(links, func(link net.Interface) bool { return link.Flags&net.FlagLoopback != 0 })]
	for address, want := range map[string]int{"127.0.0.1": loopback.MTU, "192.0.2.77": 0} {
		if got, err := MTUOf(links, net.ParseIP(address)); got != want || err != nil {
			t.Errorf("%s: MTU %d, %v; want %d", address, got, err, want)
		}
	}
}
