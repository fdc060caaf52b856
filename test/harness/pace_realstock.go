//go:build realstock

package harness

import (
	"flag"
	"time"
)

// patience only turns a hang into a failure. By default it outlasts the stock operator's three-minute timer.
var patience time.Duration

func init() {
	flag.DurationVar(&patience, "patience", 6*time.Minute, "how long one command or wait may take")
}
