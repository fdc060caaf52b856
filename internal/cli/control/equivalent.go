package control

import (
	"encoding/json"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/mco/machines"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/schedule"
	"github.com/cnoctl/cnoctl/migrations"
)

// equivalentCommands returns the oc commands that do what the step with an index does. They are only ever shown.
func equivalentCommands(plan migrations.Plan, i int, pools []schedule.Pool) ([]string, error) {
	step := plan.Steps[i]
	var commands []string
	holdsPools := !step.Targets.IsZero()
	if holdsPools {
		commands = append(commands, pauseCommands(pools, true)...)
	}
	if step.Hosts != nil {
		hosts, err := hostCommands(step)
		if err != nil {
			return nil, err
		}
		commands = append(commands, hosts...)
	}
	patches, err := patchCommands(plan, i)
	if err != nil {
		return nil, err
	}
	if liveStep(step) {
		return liveCommands(plan, i, pools, patches), nil
	}
	commands = append(commands, patches...)
	if step.Takes(migrations.DropRecord) {
		commands = append(commands, "oc -n "+names.Namespace+" delete configmap "+names.AppliedConfigMap)
	}
	if holdsPools && step.Reboots {
		commands = append(commands, "# Wait until every pool targets a config with the whole change.")
		commands = append(commands, pauseCommands(pools, false)...)
	}
	switch {
	case step.ManualReboot:
		return append(commands, "# Reboot every node by hand."), nil
	case step.Reboots:
		return append(commands, "oc get machineconfigpools --watch    # until every pool has rolled out its new config"), nil
	}
	return append(commands, "oc get clusteroperator network --watch    # until it has stopped progressing"), nil
}

func pauseCommands(pools []schedule.Pool, paused bool) (commands []string) {
	for _, pool := range pools {
		commands = append(commands, patchCommand("machineconfigpool "+shellWord(pool.Name), fmt.Appendf(nil, `{"paused":%t}`, paused)))
	}
	return commands
}

func hostCommands(step migrations.Step) (commands []string, err error) {
	if devicesUnknown := step.Hosts.Devices != nil && len(step.Hosts.Devices) == 0; devicesUnknown {
		return []string{"# Create the MachineConfigs for the devices under br-ex, which are read when the change starts."}, nil
	}
	for _, role := range step.Hosts.Roles {
		machineConfig, err := machines.HostMachineConfig(role, *step.Hosts)
		if err != nil {
			return nil, err
		}
		if machineConfig == nil {
			commands = append(commands, "oc delete machineconfig --ignore-not-found "+shellWord(names.HostMTUMachineConfig(role)))
			continue
		}
		manifest, err := yaml.Marshal(machineConfig)
		if err != nil {
			return nil, err
		}
		// No line of the YAML can be the delimiter: one that is not indented holds a key.
		commands = append(commands, "oc apply -f - <<'EOF'\n"+string(manifest)+"EOF")
	}
	return commands, nil
}

// patchCommands sends each field to the object that owns it.
func patchCommands(plan migrations.Plan, i int) (commands []string, err error) {
	before, after := plan.SpecAfter(i), plan.Steps[i].Spec.DeepCopy()
	// A forced change is already written.
	if before == nil || plan.Steps[i].AllowsAll() {
		return nil, nil
	}
	ofCluster, err := specdiff.Patch(config.WithPools(nil, before), config.WithPools(nil, after))
	if err != nil {
		return nil, err
	}
	if ofCluster != nil {
		commands = append(commands, patchCommand(clusterConfigObject, ofCluster))
	}
	after.ClusterNetwork, after.ServiceNetwork = before.ClusterNetwork, before.ServiceNetwork
	after.DefaultNetwork.Type = before.DefaultNetwork.Type
	ofOperator, err := specdiff.MinimalPatch(before, after, identical)
	if ofOperator != nil {
		commands = append(commands, patchCommand(operatorConfigObject, ofOperator))
	}
	return commands, err
}

const (
	clusterConfigObject  = "network.config.openshift.io cluster"
	operatorConfigObject = "network.operator.openshift.io cluster"
)

func patchCommand(object string, spec json.RawMessage) string {
	return "oc patch " + object + " --type=merge -p " + shellWord(`{"spec":`+string(spec)+`}`)
}

// shellWord quotes text for a POSIX shell, unless it is a plain name.
func shellWord(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyz0123456789.-"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
