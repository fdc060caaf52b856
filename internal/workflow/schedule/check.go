package schedule

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

// These bounds keep the stored record small.
const (
	mostWindows   = 64
	longestWindow = 200
)

const mostPoolsNamed = 20

// Check returns what is wrong with a schedule, on a cluster that has these pools, of which some have nodes.
func Check(s machine.Schedule, pools, withNodes []string) (faults []string) {
	faults = slices.Concat(checkOrder(s, pools), checkHolds(s, withNodes))
	if len(s.Windows) > mostWindows {
		return append(faults, fmt.Sprintf("--window is given %d times, and %d is the most", len(s.Windows), mostWindows))
	}
	for _, text := range s.Windows {
		if err := checkWindow(text, pools, NodeTime(s)); err != nil {
			faults = append(faults, err.Error())
		}
	}
	return faults
}

// CheckForAnyCluster returns what Check would find whatever the cluster. It supposes one that has
// every pool that is named and one more, and whose nodes take no time unless the schedule says so.
func CheckForAnyCluster(s machine.Schedule) []string {
	const unnamedPool = ""
	pools := append(slices.Clone(s.Order), unnamedPool)
	for _, text := range s.Windows[:min(len(s.Windows), mostWindows)] {
		if w, err := ParseWindow(text); err == nil {
			pools = append(pools, w.Pool)
		}
	}
	s.NodeTime = max(s.NodeTime, time.Nanosecond)
	return Check(s, pools, pools)
}

// Tidy returns one of a schedule's lists with single spaces, and without empty entries.
func Tidy(asked []string) (list []string) {
	for _, entry := range asked {
		if entry = strings.Join(strings.Fields(entry), " "); entry != "" {
			list = append(list, entry)
		}
	}
	return list
}

// CheckPool returns an error unless a pool is among those that the cluster has.
func CheckPool(pool string, pools []string) error {
	if slices.Contains(pools, pool) {
		return nil
	}
	// The pool that was meant should be among those named.
	known := strings.Join(pools, ", ")
	if len(pools) == 0 || len(pools) > mostPoolsNamed {
		known = names.Counted("pool", pools)
	}
	return fmt.Errorf("there is no machine config pool %q; the cluster has %s", pool, known)
}

func checkOrder(s machine.Schedule, pools []string) (faults []string) {
	for i, pool := range s.Order {
		if err := CheckPool(pool, pools); err != nil {
			faults = append(faults, "--pool-order: "+err.Error())
		} else if Turn(s, pool) != i {
			faults = append(faults, fmt.Sprintf("--pool-order names pool %s twice", pool))
		}
	}
	if slices.Contains(pools, "arbiter") && Turn(s, "arbiter") < Turn(s, "master") {
		faults = append(faults,
			"--pool-order puts pool arbiter before pool master, but the MCO updates it only after the masters")
	}
	return faults
}

func checkHolds(s machine.Schedule, withNodes []string) (faults []string) {
	for _, pool := range s.HoldAfter {
		follows := func(other string) bool { return Turn(s, other) > Turn(s, pool) }
		switch {
		case !slices.Contains(s.Order, pool):
			faults = append(faults, fmt.Sprintf("--hold-after names %q, which is not in --pool-order", pool))
		case !slices.Contains(withNodes, pool):
			faults = append(faults, fmt.Sprintf("--hold-after names %q, which has no nodes", pool))
		case !slices.ContainsFunc(withNodes, follows):
			faults = append(faults, fmt.Sprintf("--hold-after names %q, which no node follows; "+
				"to hold between rounds, use --pause-after-step", pool))
		}
	}
	return faults
}

func checkWindow(text string, pools []string, nodeTime time.Duration) error {
	if len(text) > longestWindow {
		return fmt.Errorf("a window is %d characters long, and %d is the most", len(text), longestWindow)
	}
	w, err := ParseWindow(text)
	if err != nil {
		return err
	}
	if w.Pool != "" {
		if err := CheckPool(w.Pool, pools); err != nil {
			return fmt.Errorf("window %q: %w", text, err)
		}
	}
	if length := w.closes - w.opens; length <= nodeTime {
		return fmt.Errorf("window %q is too short: it lasts %s, and one node is taken to need %s; "+
			"lengthen it, or pass --node-time", text, Length(length), Length(nodeTime))
	}
	return nil
}

// Length writes a duration without the units that are zero at its end, such as 1h30m.
func Length(d time.Duration) string {
	text := d.String()
	if d >= time.Minute && d%time.Minute == 0 {
		text = strings.TrimSuffix(text, "0s")
	}
	if d >= time.Hour && d%time.Hour == 0 {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}
