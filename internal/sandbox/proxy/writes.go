package proxy

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// Write is a request other than a read.
type Write struct {
	// Index is its place in Writes.
	Index int
	// Verb is POST, PUT, PATCH or DELETE.
	Verb, Path string
	// ContentType tells the kinds of patch apart.
	ContentType string
	// Body is as sent, except that protobuf is turned into JSON.
	Body   []byte
	DryRun bool
	// Status is the API server's answer, or zero if the write has not reached it.
	Status int
}

// IsLease reports whether the write is to a Lease, as leader election's are.
func (w Write) IsLease() bool { return strings.HasPrefix(w.Path, "/apis/coordination.k8s.io/") }

func (w Write) String() string { return w.Verb + " " + w.Path }

// Hooks are called around each write while its sender waits, perhaps for
// several writes at once. An error becomes the sender's answer.
type Hooks struct {
	// Before keeps the write from the API server by returning an error.
	Before func(Write) error
	// After loses the answer to a write that has been made by returning an error.
	After func(Write) error
}

// SetHooks replaces the hooks. A hook may call it.
func (p *Proxy) SetHooks(hooks Hooks) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hooks = hooks
}

// Writes returns every write so far in order of arrival, except those during an outage.
func (p *Proxy) Writes() []Write {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.writes)
}

func (p *Proxy) serveWrite(w http.ResponseWriter, r *http.Request, hooks Hooks) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	write := Write{Verb: r.Method, Path: r.URL.Path, Body: p.readable(r, body), DryRun: r.URL.Query().Has("dryRun")}
	write.ContentType = r.Header.Get("Content-Type")
	p.mu.Lock()
	write.Index = len(p.writes)
	p.writes = append(p.writes, write)
	p.mu.Unlock()

	if hooks.Before != nil {
		if err := hooks.Before(write); err != nil {
			return err
		}
	}
	answer := httptest.NewRecorder()
	p.forward.ServeHTTP(answer, r)
	write.Status = answer.Code
	p.mu.Lock()
	p.writes[write.Index] = write
	p.mu.Unlock()
	if hooks.After != nil {
		if err := hooks.After(write); err != nil {
			return err
		}
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, err = answer.Body.WriteTo(w)
	return err
}

func (p *Proxy) readable(r *http.Request, body []byte) []byte {
	if r.Header.Get("Content-Type") != runtime.ContentTypeProtobuf {
		return body
	}
	obj, _, err := p.decoder.Decode(body, nil, nil)
	if err != nil {
		return body
	}
	text, err := json.Marshal(obj)
	if err != nil {
		return body
	}
	return text
}
