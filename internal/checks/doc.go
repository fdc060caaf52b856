// Package checks holds the checks of a cluster, each in a folder of its own: its fitness for a change, its MTUs, a
// third-party plugin, and connectivity.
package checks
