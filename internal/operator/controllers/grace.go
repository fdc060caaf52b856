package controllers

import "time"

// Grace is how long a failure that is often transient may last before it counts as Degraded.
const Grace = 2 * time.Minute

// GraceTimer measures a failure against Grace. The zero value is a timer that has not started.
type GraceTimer struct{ failingSince time.Time }

// Failing notes that the failure goes on, and returns what is left of the grace period; zero once it is over.
func (g *GraceTimer) Failing(now time.Time) (left time.Duration) {
	if g.failingSince.IsZero() {
		g.failingSince = now
	}
	return max(Grace-now.Sub(g.failingSince), 0)
}

// Reset gives the next failure a whole grace period.
func (g *GraceTimer) Reset() { g.failingSince = time.Time{} }
