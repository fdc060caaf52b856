package podagent

import (
	"reflect"
	"testing"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask/nodetasktest"
)

// The script itself runs in test/packets.
func TestTheScriptPassesShellcheckAndTheKubelet(t *testing.T) {
	nodetasktest.CheckScript(t, "agent.sh", script)
}

func TestASweepIsAnsweredOnlyByAWholeReport(t *testing.T) {
	for text, want := range map[string]*Report{
		"pods 0\nchanged 0\n": {},
		"simulated\npods 3\nchanged 1\nplugin 1400 1300\nwrong shop/cart has a link of MTU 1400\n": {
			Pods: 3, Changed: 1, PluginMTU: 1400, RoutableMTU: 1300, Wrong: []string{"shop/cart has a link of MTU 1400"}, Simulated: true,
		},
		"":                                    nil,
		"pods 3\n":                            nil,
		"changed 0\n":                         nil,
		"pods -1\nchanged 0\n":                nil,
		"pods three\nchanged 0\n":             nil,
		"pods 3\nchanged 0\nplugin 1400\n":    nil,
		"pods 3\nchanged 0\nplugin 1400 1x\n": nil,
		"pods 3\nchanged 0\nwrong\n":          nil,
		"pods 3\nchanged 0\nsomething else\n": nil,
	} {
		var got *Report
		err := Sweep("node", Stage{}, func(report Report) { got = &report }, nil).Answered(nodetask.ReadReport(text))
		if !reflect.DeepEqual(got, want) || (err == nil) != (want != nil) {
			t.Errorf("%q: got %+v and %v, want %+v", text, got, err, want)
		}
	}
}
