//go:build !realstock

package harness

import "time"

// patience only turns a hang into a failure.
const patience = 2 * time.Minute
