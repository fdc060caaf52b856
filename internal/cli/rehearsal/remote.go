package rehearsal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/cnoctl/cnoctl/internal/cli/control"
)

// Remote is a sandbox in another process, known by its folder. It never reads a kubeconfig, so it cannot reach a real cluster.
type Remote struct{ Dir string }

// Stage begins a fault.
func (r Remote) Stage(ctx context.Context, fault Fault) error {
	return r.call(ctx, faultPath, fault, &Fault{})
}

// Heal ends every fault.
func (r Remote) Heal(ctx context.Context) (healed Healed, err error) {
	err = r.call(ctx, healPath, nothing{}, &healed)
	return healed, err
}

// Report says what the simulator has seen.
func (r Remote) Report(ctx context.Context) (report Report, err error) {
	err = r.call(ctx, reportPath, nothing{}, &report)
	return report, err
}

func (r Remote) absent() error {
	return fmt.Errorf("no sandbox is ready in %s; start one with: cnoctl sandbox --dir %[1]s", r.Dir)
}

func (r Remote) contact() (found contact, _ error) {
	path := filepath.Join(r.Dir, contactFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return found, r.absent()
	}
	if err != nil {
		return found, err
	}
	if json.Unmarshal(text, &found) != nil || found.Port == 0 {
		return found, fmt.Errorf("%s is damaged; start the sandbox again", path)
	}
	return found, nil
}

func (r Remote) call(ctx context.Context, path string, in, out any) error {
	to, err := r.contact()
	if err != nil {
		return err
	}
	body, err := json.Marshal(in)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, fmt.Sprintf("http://%s:%d%s", loopback, to.Port, path), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", to.authorization())
	response, err := (&http.Client{Timeout: drillTimeout}).Do(request)
	if err != nil {
		return errors.Join(r.absent(), err)
	}
	answer, err := io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return err
	}
	switch message := strings.TrimSpace(string(answer)); response.StatusCode {
	case http.StatusOK:
		return json.Unmarshal(answer, out)
	case http.StatusConflict:
		return &control.Refused{Reason: message}
	case http.StatusInternalServerError:
		return errors.New(message)
	}
	return r.absent() // another program has the port of a sandbox that was killed
}
