// Package config holds the rules of the cluster network configuration: its
// spelling, its defaults, what is valid, and which changes are safe.
//
// Every function is pure, so the operator and the CLI reach the same verdict.
// Only SetPodMTU and SetIPsecMode alter an argument.
package config
