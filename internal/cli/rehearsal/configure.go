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
	if len(file.Faults) > 0 {
		return opts, invalid(file.Faults)
	}
	operator, cluster, err := file.Onto(nil, sandbox.DefaultClusterConfig())
	if err != nil {
		return opts, err
	}
	operator = config.Merge(cluster, operator)
	if faults := file.MachineFaults(operator); len(faults) > 0 {
		return opts, invalid(faults)
	}
	opts.Platform = cmp.Or(opts.Platform, file.Platform, configv1.NonePlatformType)
	opts.ClusterConfig, opts.OperatorConfig = cluster, operator
	if err := checkInstallable(opts); err != nil {
		return opts, err
	}
	// A rehearsal of a jumbo-frame cluster needs hosts to match.
	if needed := int(config.HostMTUNeeded(operator)); needed > 1500+config.IPsecOverhead {
		opts.HostMTU = needed
	}
	return opts, nil
}

func checkInstallable(opts sandbox.Options) error {
	facts := config.Cluster{Platform: opts.Platform}
	if faults := config.CheckClusterConfig(opts.ClusterConfig, facts); len(faults) > 0 {
		return invalid(faults)
	}
	if result := config.Judge(opts.OperatorConfig, nil, facts); result.Verdict != config.OK {
		return invalid(result.Errors)
	}
	return nil
}

func invalid(faults []config.Fault) error {
	return &migrations.Refusal{Verdict: string(config.Invalid), Faults: faults}
}
