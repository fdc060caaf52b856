// Package release says what a release is made of: its version and images, what it renders, and what each OpenShift release supports.
package release
