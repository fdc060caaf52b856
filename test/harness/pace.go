//go:build !realstock

package harness

const slowness = 1
