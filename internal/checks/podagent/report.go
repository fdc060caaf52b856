package podagent

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
)

// Report is what a sweep found on one node.
type Report struct {
	// Pods counts those on the default network. Changed counts those that the sweep had to change, and the
	// management port if it had to change that.
	Pods, Changed int
	// PluginMTU is the management port's MTU, and RoutableMTU the most that its gateway routes send, which is
	// PluginMTU unless they are capped. They show which config ovnkube started with. Both are zero without that port.
	PluginMTU, RoutableMTU uint32
	// RoutableAtMTU is set if that config names a routable MTU, although it is no smaller than the MTU.
	RoutableAtMTU bool
	// Wrong says what is still not in the stage's state, as in "shop/cart has a link of MTU 1400".
	// If not all fit the report, the last entry counts the rest.
	Wrong []string
	// Simulated is true if a sandbox answered, and no script ran.
	Simulated bool
}

func parse(answer nodetask.Answer) (Report, error) {
	report := Report{Pods: -1, Changed: -1, Simulated: answer.Simulated}
	for _, fields := range answer.Lines {
		var err error
		switch word, rest := fields[0], fields[1:]; {
		case word == "pods" && len(rest) == 1:
			report.Pods, err = strconv.Atoi(rest[0])
		case word == "changed" && len(rest) == 1:
			report.Changed, err = strconv.Atoi(rest[0])
		case word == "plugin" && len(rest) == 2:
			_, err = fmt.Sscanf(rest[0]+" "+rest[1]+"\n", "%d %d\n", &report.PluginMTU, &report.RoutableMTU)
		case word == "routable-at-mtu" && len(rest) == 0:
			report.RoutableAtMTU = true
		case word == "wrong" && len(rest) > 0:
			report.Wrong = append(report.Wrong, strings.Join(rest, " "))
		default:
			err = errors.ErrUnsupported
		}
		if err != nil {
			return Report{}, fmt.Errorf("left a report with the unreadable line %.80q", strings.Join(fields, " "))
		}
	}
	if report.Pods < 0 || report.Changed < 0 {
		return Report{}, errors.New("left an incomplete report")
	}
	return report, nil
}
