package migrations

import "github.com/cnoctl/cnoctl/internal/config"

// refuseFatal keeps out a goal that is valid, but with which the network is known not to work. Force does not lift it.
func (r *route) refuseFatal() error {
	// With its record lost, nothing shows which faults a running network already lives with.
	if r.Applied == nil && r.Facts.Published.NetworkType != "" {
		return nil
	}
	if faults := config.NewlyFatal(r.goal, r.Applied, r.Facts.cluster()); len(faults) > 0 {
		return &Refusal{Verdict: string(config.Invalid), Faults: faults}
	}
	return nil
}
