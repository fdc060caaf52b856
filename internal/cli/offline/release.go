package offline

import (
	"errors"
	"regexp"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/internal/release/support"
)

// releaseFlag is a version of OpenShift, or empty.
type releaseFlag string

func (r *releaseFlag) String() string { return string(*r) }
func (*releaseFlag) Type() string     { return "4.N" }

var releaseForm = regexp.MustCompile(`^[4-9]\.(0|[1-9]\d?)(\.\d{1,4}(-[\w.-]+)?)?$`)

func (r *releaseFlag) Set(text string) error {
	if !releaseForm.MatchString(text) {
		return errors.New("must be a release of OpenShift, such as 4.16 or 4.16.3")
	}
	if refusal := support.CheckRelease(support.Cluster{Release: text}); refusal != nil {
		return errors.New(refusal.Reason)
	}
	*r = releaseFlag(text)
	return nil
}

// checkRelease makes a result invalid if the file sets what the cluster's release does not have.
func (in input) checkRelease(result *config.Result, cluster support.Cluster) {
	if warning := support.Warning(cluster); warning != "" {
		result.Warnings = append(result.Warnings, config.Fault{Message: warning})
	}
	if !in.file.HasNetwork() {
		return
	}
	faults := support.MissingPlugin(result.Spec, cluster)
	file := in.file.Resolved(nil, nil)
	for _, part := range []*configfile.Part{file.Operator, file.Cluster} {
		if part != nil {
			faults = append(faults, support.MissingFields(part.Patch, cluster)...)
		}
	}
	if len(faults) > 0 {
		result.Invalidate(file.Locate(faults)...)
	}
}
