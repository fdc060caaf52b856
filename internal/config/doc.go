// Package config holds the rules of the cluster network configuration: its
// spelling, its defaults, what is valid, and which changes are safe.
//
// Every function is pure, so the operator and the CLI reach the same verdict.
// Only SetPodMTU and SetIPsecMode alter an argument.
//
// A spec has five forms. The last three build on Defaulted.
//
//	Merge       the operator config, with the fields that the cluster config owns copied in
//	Defaulted   respelt, and with its defaults filled in
//	AsApplied   as the stock operator writes it to applied-cluster
//	Normalized  for comparing: specs that mean the same are equal
//	Recorded    as plans hold it and our operator stores it: AsApplied, with every default explicit
package config
