package cli

import (
	"slices"
	"strings"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/migrations"
)

// proofNames is the flag --skip-proof, which repeats.
type proofNames []string

func knownProofs() []string {
	return []string{
		string(migrations.ProveHosts), string(migrations.ProveLastingMTU), string(migrations.ProvePaths),
		string(migrations.ProveMTU), string(migrations.ProveIPsec),
	}
}

func (p *proofNames) String() string { return strings.Join(*p, ",") }

func (*proofNames) Type() string { return "name" }

func (p *proofNames) Set(text string) error {
	name := command.Choice{Options: knownProofs()}
	if err := name.Set(text); err != nil {
		return err
	}
	if !slices.Contains(*p, name.Value) {
		*p = append(*p, name.Value)
	}
	return nil
}
