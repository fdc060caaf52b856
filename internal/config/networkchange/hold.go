package networkchange

import (
	"fmt"
	"regexp"
)

// Hold is a place at which a workflow waits for a person.
type Hold struct {
	Step int
	// Back is set on the way back from an abort.
	Back bool
	// AfterPool is empty for a hold before the step.
	AfterPool string
}

// Name is what Schedule.Proceed takes.
func (h Hold) Name() string {
	name := fmt.Sprintf("step-%d", h.Step)
	if h.Back {
		name = "back-" + name
	}
	if h.AfterPool != "" {
		name += "/" + h.AfterPool
	}
	return name
}

var holdName = regexp.MustCompile(`^(back-)?step-[1-9]\d*(/[a-z0-9]([-.a-z0-9]*[a-z0-9])?)?$`)

// IsHoldName reports whether some hold could have this name.
func IsHoldName(name string) bool { return holdName.MatchString(name) }
