package offline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// verdictWithAsides also judges each NetworkChange that stands beside other network objects, as a change from them.
func (in input) verdictWithAsides(release string) (VerdictResult, error) {
	result, err := in.verdict(release)
	if err != nil || len(in.file.Asides()) == 0 {
		return result, err
	}
	base := configfile.Applied{Network: cmp.Or(in.judge().Spec, in.applied.Network)}
	for _, aside := range in.file.Asides() {
		own, err := input{file: aside.File, applied: base, cluster: in.asideCluster()}.verdict(release)
		if err != nil {
			return result, err
		}
		result.addAside(aside, own)
	}
	return result, nil
}

// asideCluster has the platform that an install-config among the files names.
func (in input) asideCluster() config.Cluster {
	cluster := in.cluster
	cluster.Platform = cmp.Or(cluster.Platform, in.file.Platform)
	return cluster
}

// addAside takes in the verdict on a change. One that cannot be made is only a warning, since it may have run long ago.
func (r *VerdictResult) addAside(aside configfile.Aside, own VerdictResult) {
	switch {
	case own.Verdict == config.Invalid:
		r.Invalidate(notAmong(r.Errors, own.Errors)...)
		r.Addons, r.Migration = nil, nil
	case aside.Change.Abort:
		return
	case own.Verdict == config.Incomplete:
		r.Warnings = append(r.Warnings, aside.Remark("this NetworkChange has nothing to be judged against; validate it alone, with --applied"))
	case own.Migration != nil:
		r.Notes = append(r.Notes, aside.Remark("this NetworkChange is safe by a migration: "+
			string(own.Migration.Kind)+", "+terminal.Count(own.Migration.RebootsPerNode, "reboot")+" per node"))
	case own.Verdict == config.Unsafe:
		why := "cannot be made from the present configuration; correct it, or remove it if it has run"
		if aside.Change.Options.Force {
			why = "forces an unsafe change, which can take the network down"
		}
		r.Warnings = append(r.Warnings, aside.Remark("this NetworkChange "+why))
		r.Warnings = append(r.Warnings, own.Errors...)
	}
	r.Warnings = append(r.Warnings, notAmong(r.Warnings, own.Warnings)...)
}

// notAmong returns the faults that are not shown already, with or without a line.
func notAmong(shown, faults []config.Fault) []config.Fault {
	return slices.DeleteFunc(slices.Clone(faults), func(fault config.Fault) bool {
		return slices.ContainsFunc(shown, func(other config.Fault) bool { return strings.HasPrefix(other.String(), fault.String()) })
	})
}
