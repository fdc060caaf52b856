package promises_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/testutil/golden"
)

var (
	tableRow = regexp.MustCompile(`(?m)^\|.*$`)
	codeWord = regexp.MustCompile("`([A-Z]{1,2}[a-z]\\w+)`")
	ownKey   = regexp.MustCompile(`"(cnoctl\.io/[\w-]+)"`)
	alert    = regexp.MustCompile(`- alert: (\w+)`)
)

// Programs match on the causes and reasons that the manual's tables give, on our labels and annotations, and on alerts.
func TestGeneratedListOfCausesKeysAndAlertsLosesNone(t *testing.T) {
	var source strings.Builder
	for path, pkg := range listPackages(t) {
		if strings.HasPrefix(path, module) && !within(path, "internal/sandbox") {
			source.Write(sourceOf(t, pkg))
		}
	}
	var lines []string
	for _, page := range []string{
		"tasks/troubleshooting", "reference/preflight", "reference/checks", "tasks/addons", "operator/controllers", "reference/networkchange",
	} {
		tables := strings.Join(tableRow.FindAllString(read(t, "../../docs/"+page+".md"), -1), "\n")
		for _, word := range codeWord.FindAllStringSubmatch(tables, -1) {
			if strings.Contains(source.String(), `"`+word[1]+`"`) {
				lines = append(lines, "word "+word[1])
			}
		}
	}
	for _, key := range ownKey.FindAllStringSubmatch(source.String(), -1) {
		lines = append(lines, "key "+key[1])
	}
	for _, name := range alert.FindAllStringSubmatch(read(t, "../../manifests/monitoring/base/alerts.yaml"), -1) {
		lines = append(lines, "alert "+name[1])
	}
	golden.Promises(t, "words.txt", lines)
}
