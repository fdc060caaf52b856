package proofs

import (
	"context"
	"slices"

	"github.com/cnoctl/cnoctl/internal/checks/hostcheck"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/migrations"
)

// rolesByNode has the roles whose MachineConfigs each node takes.
type rolesByNode map[string][]string

// readRoles reads them only for a step whose files differ by role.
func (p *Prover) readRoles(ctx context.Context, step migrations.Step) (rolesByNode, error) {
	if step.Hosts == nil || step.Hosts.Devices == nil {
		return rolesByNode{}, nil
	}
	machines, err := mco.NewObserver(p.api).Observe(ctx, p.api)
	if err != nil {
		return nil, err
	}
	return machines.RolesByNode(), nil
}

// defaultsFor reads those of the files that reach a node with these roles.
func defaultsFor(roles []string, files []migrations.HostFile) (defaults []hostcheck.Default) {
	for _, file := range files {
		if file.Role == "" || slices.Contains(roles, file.Role) {
			defaults = append(defaults, defaultsIn(file)...)
		}
	}
	return defaults
}
