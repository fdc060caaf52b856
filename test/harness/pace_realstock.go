//go:build realstock

package harness

// slowness stretches every wait past the stock operator's three-minute timer.
const slowness = 8
