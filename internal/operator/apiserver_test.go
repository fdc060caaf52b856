package operator

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheAPIServersAddressIsReadFromANodesFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "url.env")
	if _, err := apiServerFrom(file); err == nil || !strings.Contains(err.Error(), file) {
		t.Errorf("with no file: %v", err)
	}
	for text, want := range map[string]string{
		"KUBERNETES_SERVICE_HOST='api-int.example.test'\nKUBERNETES_SERVICE_PORT='6443'\n": "https://api-int.example.test:6443",
		"# IPv6\nKUBERNETES_SERVICE_HOST=fd00::1\nKUBERNETES_SERVICE_PORT=443":             "https://[fd00::1]:443",
		"KUBERNETES_SERVICE_HOST='api-int.example.test'\n":                                 "",
		"KUBERNETES_SERVICE_HOST=''\nKUBERNETES_SERVICE_PORT='6443'\n":                     "",
		"KUBERNETES_SERVICE_HOST='api-int":                                                 "",
	} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := apiServerFrom(file); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q and %v, want %q", text, got, err, want)
		}
	}
}
