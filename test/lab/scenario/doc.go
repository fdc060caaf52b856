// Package scenario runs the real cnoctl on a simulated cluster whose nodes are network namespaces, with
// real packets between them. Each lab brings the overlay that joins the pods. It works on Linux alone.
//
// It takes nothing from the product but its programs, and nothing from the
// simulator but the moment of each reboot and the name of the config on disk.
package scenario
