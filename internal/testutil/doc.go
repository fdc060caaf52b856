// Package testutil holds what tests of several packages share.
package testutil
