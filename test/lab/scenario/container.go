//go:build linux

package scenario

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// mountScript gives a container a /run of its own, with the folders in MOUNTS from under ROOT.
const mountScript = `set -e
mount -n -t tmpfs tmpfs /run
for path in $MOUNTS; do
  mkdir -p "$ROOT$path" "$path"
  mount -n --rbind "$ROOT$path" "$path"
done
exec "$@"`

// Container is a container's command, with this machine's programs for an image and root for its host's files.
// One that mounts folders of /run also gets processes and mounts of its own, and only its own capabilities.
func Container(ctx context.Context, container corev1.Container, root, messageFile string) *exec.Cmd {
	var inRun []string
	for _, mount := range container.VolumeMounts {
		if strings.HasPrefix(mount.MountPath, "/run/") {
			inRun = append(inRun, mount.MountPath)
		}
	}
	command, env := container.Command, []string{"PATH=" + os.Getenv("PATH")}
	if len(inRun) > 0 {
		kept := "-all"
		for _, capability := range container.SecurityContext.Capabilities.Add {
			kept += ",+" + strings.ToLower(string(capability))
		}
		command = slices.Concat(
			[]string{"unshare", "--mount", "--propagation=slave", "--pid", "--fork", "--kill-child", "--mount-proc"},
			[]string{"sh", "-c", mountScript, "container", "setpriv", "--bounding-set=" + kept, "--inh-caps=-all"}, command)
		env = append(env, "ROOT="+root, "MOUNTS="+strings.Join(inRun, " "))
	}
	for _, variable := range container.Env {
		if variable.Value == container.TerminationMessagePath {
			variable.Value = messageFile
		}
		if slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == variable.Value }) {
			variable.Value = root
		}
		env = append(env, variable.Name+"="+variable.Value)
	}
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = env
	return cmd
}
