package rehearsal

import (
	"cmp"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/migrations"
)

// Configured returns the options with a file's network, laid over the installer's defaults.
// A platform in the options outranks the file's.
// A network that no operator would install is refused before any server starts.
func Configured(opts sandbox.Options, file *configfile.File) (sandbox.Options, error) {
	invalid := func(faults []config.Fault) error {
		return &migrations.Refusal{Verdict: string(config.Invalid), Faults: faults}
	}
	if len(file.Faults) > 0 {
		return opts, invalid(file.Faults)
	}
	operator, cluster, err := file.Onto(nil, sandbox.DefaultClusterConfig())
	if err != nil {
		return opts, err
	}
	opts.Platform = cmp.Or(opts.Platform, file.Platform, configv1.NonePlatformType)
	facts := config.Cluster{Platform: opts.Platform}
	if faults := config.CheckClusterConfig(cluster, facts); len(faults) > 0 {
		return opts, invalid(faults)
	}
	operator = config.Merge(cluster, operator)
	if result := config.Judge(operator, nil, facts); result.Verdict != config.OK {
		return opts, invalid(result.Errors)
	}
	// A rehearsal of a jumbo-frame cluster needs hosts to match.
	if needed := int(config.PodMTU(operator) + config.Overhead(operator)); needed > 1500+config.IPsecOverhead {
		opts.HostMTU = needed
	}
	opts.ClusterConfig, opts.OperatorConfig = cluster, operator
	return opts, nil
}
