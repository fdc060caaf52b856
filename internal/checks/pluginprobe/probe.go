// Package pluginprobe is what runs inside the pods that test a third-party plugin's network.
// It only observes; package plugincheck judges.
package pluginprobe

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

// Version is that of a Report's JSON form.
const Version = 1

const (
	peerHeader = "Cnoctl-Peer"
	// answerSize fills several segments at any MTU.
	answerSize = 128 << 10
	// longestError keeps a Report within the 4096 bytes of a termination message.
	longestError = 160
)

// Report is what one probe saw.
type Report struct {
	Version int `json:"version"`
	// Address is the pod's own, which its status may no longer show once it has ended.
	Address string `json:"address"`
	// MTU is that of the interface with that address; 0 if none has it.
	MTU int `json:"mtu,omitempty"`
	// Attempts is by the name of the target.
	Attempts   map[string]Attempt `json:"attempts"`
	Interfaces *Interfaces        `json:"interfaces,omitempty"`
}

// Progress is how far an attempt got.
type Progress int

// Each implies those before it.
const (
	Unresolved Progress = iota // the name gave no address
	Resolved                   // nothing answered
	Reached                    // small packets came back
	Complete                   // and full-size ones, where the target sends any
)

// Attempt is the furthest that a probe got with one target.
type Attempt struct {
	Progress Progress `json:"progress"`
	// Peer is the address that the server saw the probe come from.
	Peer  string `json:"peer,omitempty"`
	Error string `json:"error,omitempty"`
}

// Answer tells each caller the address that it came from, and then sends full-size packets.
func Answer() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		peer, _, _ := net.SplitHostPort(r.RemoteAddr) // the server made it
		w.Header().Set(peerHeader, peer)
		// The header goes alone, so that it arrives even where large packets are lost.
		if http.NewResponseController(w).Flush() == nil {
			_, _ = w.Write(make([]byte, answerSize)) // the caller reports what is missing
		}
	})
}

// Prober tries targets: http://HOST:PORT for an Answer, and tcp://HOST:PORT for anything else.
type Prober struct {
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Timeout bounds one try. Patience is how long a target gets to come up, with Pause between tries.
	Timeout, Patience, Pause time.Duration
}

// Try tries all targets at once, each until it is Complete or patience runs out.
func (p Prober) Try(ctx context.Context, targets map[string]*url.URL) map[string]Attempt {
	attempts := map[string]Attempt{}
	var mu sync.Mutex
	var group sync.WaitGroup
	for name, target := range targets {
		group.Go(func() {
			attempt := p.persist(ctx, target)
			mu.Lock()
			defer mu.Unlock()
			attempts[name] = attempt
		})
	}
	group.Wait()
	return attempts
}

func (p Prober) persist(ctx context.Context, target *url.URL) (best Attempt) {
	patience, cancel := context.WithTimeout(ctx, p.Patience)
	defer cancel()
	for {
		attempt, err := p.once(ctx, target)
		if err == nil {
			return attempt
		}
		attempt.Error = fmt.Sprintf("%.*s", longestError, err)
		if attempt.Progress >= best.Progress {
			best = attempt
		}
		select {
		case <-patience.Done():
			return best
		case <-time.After(p.Pause):
		}
	}
}

func (p Prober) once(ctx context.Context, target *url.URL) (Attempt, error) {
	conn, err := p.connect(ctx, target.Host)
	if _, lookup := errors.AsType[*net.DNSError](err); lookup {
		return Attempt{Progress: Unresolved}, err
	}
	if err != nil {
		return Attempt{Progress: Resolved}, err
	}
	defer func() { _ = conn.Close() }() // all that matters has been read
	if target.Scheme == "tcp" {
		return Attempt{Progress: Complete}, nil
	}
	client := http.Client{
		Timeout: p.Timeout,
		Transport: &http.Transport{
			DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil },
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Get(target.String())
	if err != nil {
		return Attempt{Progress: Resolved}, err
	}
	defer func() { _ = response.Body.Close() }() // only read
	peer := net.ParseIP(response.Header.Get(peerHeader))
	if peer == nil {
		return Attempt{Progress: Resolved}, fmt.Errorf("something else answered: %s", response.Status)
	}
	if _, err := io.CopyN(io.Discard, response.Body, answerSize); err != nil {
		return Attempt{Progress: Reached, Peer: peer.String()}, err
	}
	return Attempt{Progress: Complete, Peer: peer.String()}, nil
}

func (p Prober) connect(ctx context.Context, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	return p.Dial(ctx, "tcp", address)
}
