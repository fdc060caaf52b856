//go:build ovn && linux

package ovn_test

import (
	"testing"

	"github.com/cnoctl/cnoctl/test/lab/scenario"
)

func TestAnAbortLosesNoPacket(t *testing.T) { inBothFamilies(t, scenario.Lab.Abort) }

func TestRebootingStraightIntoANewMTULosesPackets(t *testing.T) {
	inBothFamilies(t, scenario.Lab.StraightIntoANewMTU)
}

func TestAMigrationLosesNoPacket(t *testing.T) { inBothFamilies(t, scenario.Lab.Migrations) }
