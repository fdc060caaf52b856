// Package lab is what the tests that send real packets share: namespaces that end with
// the test, hosts that boot from a rendered MachineConfig, and flows whose packets are counted.
// It works on Linux alone.
//
// It takes nothing from the product, so that it can judge it.
package lab
