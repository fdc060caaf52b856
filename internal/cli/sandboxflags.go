package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cnoctl/cnoctl/internal/sandbox/release"
)

// releaseFlag is a minor version of OpenShift that the sandbox knows, or empty.
type releaseFlag string

func (r *releaseFlag) String() string { return string(*r) }
func (*releaseFlag) Type() string     { return "4.N" }

func (r *releaseFlag) Set(text string) error {
	for minor := release.Oldest; minor <= release.Newest; minor++ {
		if text == fmt.Sprintf("4.%d", minor) {
			*r = releaseFlag(text)
			return nil
		}
	}
	return fmt.Errorf("must be a release from 4.%d to 4.%d, such as 4.16", release.Oldest, release.Newest)
}

// poolsFlag counts the nodes of each custom pool. It takes one pool each time it is given.
type poolsFlag map[string]int

func (poolsFlag) Type() string { return "NAME=N" }

func (p poolsFlag) String() string {
	var pools []string
	for _, name := range slices.Sorted(maps.Keys(p)) {
		pools = append(pools, fmt.Sprintf("%s=%d", name, p[name]))
	}
	return strings.Join(pools, " ")
}

func (p poolsFlag) Set(text string) error {
	name, count, _ := strings.Cut(text, "=")
	nodes, err := strconv.ParseUint(count, 10, 16)
	if err != nil {
		return errors.New("must be a pool's name and its number of nodes, such as infra=2")
	}
	if _, given := p[name]; given {
		return fmt.Errorf("pool %q is given twice", name)
	}
	p[name] = int(nodes)
	return nil
}
