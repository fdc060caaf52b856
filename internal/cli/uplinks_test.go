package cli

import (
	"slices"
	"testing"

	"github.com/cnoctl/cnoctl/internal/checks/uplink"
)

func TestEveryInterfaceGivenCounts(t *testing.T) {
	flags := (&app{}).migrateMTUCommand().Flags()
	if err := flags.Parse([]string{"--interface", "bond0.10", "--interface=", "--interface", "master=eno1"}); err != nil {
		t.Fatal(err)
	}
	got := flags.Lookup("interface").Value.(*interfaceFlag).choices()
	if want := []uplink.Choice{{Device: "bond0.10"}, {Pool: "master", Device: "eno1"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
