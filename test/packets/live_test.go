//go:build packets && linux

package packets_test

import (
	"testing"

	"github.com/cnoctl/cnoctl/test/lab"
	"github.com/cnoctl/cnoctl/test/lab/scenario"
)

// live has some 200 flows of each protocol, so each is slow.
func live(family scenario.Family) scenario.Lab {
	return scenario.Lab{Family: family, Workers: 2, NewOverlay: newLikeOVNKube, Pace: lab.Pace{}.Slower(40)}
}

func inBothFamilies(t *testing.T, test func(scenario.Lab, *testing.T)) {
	for _, family := range []scenario.Family{scenario.IPv4, scenario.IPv6} {
		t.Run(string(family), func(t *testing.T) { test(live(family), t) })
	}
}

func TestALiveChangeLosesNoPacket(t *testing.T) { inBothFamilies(t, scenario.Lab.Live) }

func TestAnAbortedLiveChangeLosesNoPacket(t *testing.T) { live(scenario.IPv4).LiveAbort(t) }

func TestALiveChangeWithoutCapsLosesPackets(t *testing.T) { live(scenario.IPv4).LiveWithoutCaps(t) }
