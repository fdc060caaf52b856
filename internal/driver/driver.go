// Package driver holds what the two ways of reaching a cluster share. Each way is a folder: native and stock.
package driver

import (
	"context"
	"errors"
)

// Trace is something that cnoctl has left on a cluster.
type Trace struct {
	What   string
	Remove func(context.Context) error
}

// ErrRecordsInUse reports that the records cannot be cleaned up.
var ErrRecordsInUse = errors.New("this cluster runs cnoctl's network operator, which needs its records; cleanup is for clusters that run OpenShift's own")
