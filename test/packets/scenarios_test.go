//go:build packets && linux

package packets_test

import (
	"testing"

	"github.com/cnoctl/cnoctl/test/lab/scenario"
)

var overVXLAN = scenario.Lab{Family: scenario.IPv4, Workers: 3, NewOverlay: newVXLAN, Overhead: 50}

func TestAMigrationLosesNoPacket(t *testing.T) { overVXLAN.Migrations(t) }

func TestAMigrationBesideStockLosesNoPacket(t *testing.T) { overVXLAN.BesideStock(t) }

func TestAnAbortLosesNoPacket(t *testing.T) { overVXLAN.Abort(t) }

func TestAJumboMigrationOverANarrowSwitchPortStopsWhileItCanBeAborted(t *testing.T) {
	overVXLAN.JumboOverANarrowPort(t)
}

func TestRebootingStraightIntoANewMTULosesPackets(t *testing.T) { overVXLAN.StraightIntoANewMTU(t) }

func TestTheProbeNamesTheNodeWithASmallerLink(t *testing.T) { overVXLAN.NarrowPort(t) }

func TestTheProbeReadsRoutesAndInterfaces(t *testing.T) { overVXLAN.ProbeHalfway(t) }
