package cli

import (
	"slices"
	"strings"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
)

// proofNames is the flag --skip-proof, which repeats.
type proofNames []string

func (p *proofNames) String() string { return strings.Join(*p, ",") }

func (*proofNames) Type() string { return "name" }

func (p *proofNames) Set(text string) error {
	name := command.Choice{Options: configfile.KnownProofs()}
	if err := name.Set(text); err != nil {
		return err
	}
	if !slices.Contains(*p, name.Value) {
		*p = append(*p, name.Value)
	}
	return nil
}
