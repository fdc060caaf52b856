package control

import (
	"slices"

	"github.com/cnoctl/cnoctl/internal/kube/login"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/migrations"
)

const tokenWarning = "you are logged in without a client certificate, and no token of oc login works while the pod network is down; " +
	"use a kubeconfig with a certificate, such as the installer's, or cnoctl is locked out before it can ask for the reboots"

// warnOfToken adds a warning to a plan that takes the pod network, and with it the OAuth server, down.
func (s *Session) warnOfToken(plan *migrations.Plan) {
	takesPodsDown := workflow.ChangesPlugin(*plan)
	if takesPodsDown && login.ByToken(s.config) && !slices.Contains(plan.Warnings, tokenWarning) {
		plan.Warnings = append(plan.Warnings, tokenWarning)
	}
}
