package cli

import (
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/cli/command"
)

func TestAddonsAreJudgedAndRenderedOffline(t *testing.T) {
	const (
		header = "apiVersion: networkaddonsoperator.network.kubevirt.io/v1\nkind: NetworkAddonsConfig\nmetadata: {name: cluster}\n"
		given  = "../../sample-addons.yaml"
	)
	with := func(fields string) string { return saved(t, header+"spec: {"+fields+"}\n") }
	record := saved(t, `{kind: ConfigMap, apiVersion: v1, metadata: {name: network-addons-workflow}, data: {applied: '{"spec":{"ovs":{},"imagePullPolicy":"Never"},`+
		`"macRange":{"rangeStart":"02:11:22:00:00:00","rangeEnd":"02:11:22:ff:ff:ff"}}'}}`)
	for _, c := range []struct {
		line       string
		code       int
		has, lacks string
	}{
		{"validate -o json -f " + given, command.ExitDone, `"imagePullPolicy": "IfNotPresent"`, "message"},
		{"validate -f " + with("macvtap: {}"), command.ExitDone, "warning: spec.macvtap: is an add-on that this operator does not deploy", ""},
		{"validate -f " + with("ovs: null"), command.ExitDone, "warning: spec.ovs: has no value", ""},
		{"validate -f " + with("imagePullPolicy: Always") + " --applied " + given, command.ExitRefused, "unsafe, 1 error\n  error: spec.imagePullPolicy", ""},
		{"validate -f " + with("imagePullPolicy: Always") + " --applied " + saved(t, "ovs: {}"), command.ExitRefused, "unsafe", ""},
		{"validate -f " + with(`kubeMacPool: {rangeStart: "06:00:00:00:00:00", rangeEnd: "06:00:00:00:00:ff"}`) + " --applied " + record, command.ExitDone, "changes from 02:11:22:00:00:00-02:11:22:ff:ff:ff", ""},
		{"validate -f " + given + " --applied " + saved(t, "colour: blue"), command.ExitFailure, "no applied configuration", ""},
		{"validate -f " + sample + " --applied " + given, command.ExitFailure, "no applied configuration", ""},
		{"render -f " + given, command.ExitDone, "kube-multus-ds-amd64", "SecurityContextConstraints"},
		{"render --platform None -f " + given, command.ExitDone, "SecurityContextConstraints", "kube-multus"},
		{"render -f " + with("kubeMacPool: {}"), command.ExitDone, "stands in for the random one", ""},
		{"render -f " + with("kubeMacPool: {}") + " --applied " + record, command.ExitDone, "02:11:22:ff:ff:ff", "IfNotPresent"},
		{"render -f " + with(`kubeMacPool: {rangeEnd: "03:00:00:00:00:00"}`), command.ExitRefused, "multicast", "kind:"},
		{"plan -f " + saved(t, header+"---\nspec: {logLevel: Debug}"), command.ExitRefused, "its own file", ""},
	} {
		code, stdout, stderr := withoutCluster(t, c.line)
		if said := stdout + stderr; code != c.code || !strings.Contains(said, c.has) || c.lacks != "" && strings.Contains(said, c.lacks) {
			t.Errorf("%s: want exit status %d, with %q and without %q; got %d:\n%.600s", c.line, c.code, c.has, c.lacks, code, said)
		}
	}
}
