package ovn

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cnoctl/cnoctl/internal/names"
)

// iniFile is a file in the dialect of gcfg, the parser that ovnkube uses.
type iniFile []iniSection

type iniSection struct {
	name     string
	settings []setting
}

// setting holds its value as it is written in the file.
type setting struct{ key, value string }

// text quotes a value. strconv.Quote will not do: gcfg knows only these escapes.
func text(key, value string) setting {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`)
	return setting{key, `"` + escape.Replace(value) + `"`}
}

func number(key string, value uint32) setting { return setting{key, decimal(value)} }

func enabled(key string) setting { return setting{key, "true"} }

// check refuses what gcfg would drop or fail on even inside quotes.
func (f iniFile) check() error {
	for _, section := range f {
		for _, s := range section.settings {
			if strings.ContainsAny(s.value, "\r\x00") || !utf8.ValidString(s.value) {
				return fmt.Errorf("%s cannot hold a carriage return, NUL or invalid UTF-8: [%s] %s is %q",
					names.OVNConfigKey, section.name, s.key, s.value)
			}
		}
	}
	return nil
}

// data is the file as ConfigMap data, less the named keys and any empty section.
func (f iniFile) data(without ...string) map[string]string {
	var sections []string
	for _, section := range f {
		var lines []string
		for _, s := range section.settings {
			if !slices.Contains(without, s.key) {
				lines = append(lines, s.key+"="+s.value+"\n")
			}
		}
		if len(lines) > 0 {
			sections = append(sections, "["+section.name+"]\n"+strings.Join(lines, ""))
		}
	}
	return map[string]string{names.OVNConfigKey: strings.Join(sections, "\n")}
}
