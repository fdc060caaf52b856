package operand

import (
	"crypto/sha256"
	_ "embed" // for common.sh
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const scriptDir = "/network-scripts"

//go:embed common.sh
var commonScript string

// Scripts returns a ConfigMap of the named files of dir's scripts folder, and
// common.sh. Give each workload its own, so that an edit rolls only the pods
// that run the script.
func Scripts(namespace, name string, dir fs.FS, files ...string) (*corev1.ConfigMap, error) {
	data := map[string]string{"common.sh": commonScript}
	for _, file := range files {
		text, err := fs.ReadFile(dir, "scripts/"+file)
		if err != nil {
			return nil, err
		}
		data[file] = string(text)
	}
	return ConfigMap(namespace, name, data), nil
}

// ScriptsMount mounts a ConfigMap made by Scripts where Script looks for it.
func ScriptsMount(name string) Mount { return ConfigMapAt(name, scriptDir) }

// Script is the command that runs a mounted script.
func Script(file string, args ...string) []string {
	return append([]string{"/bin/bash", scriptDir + "/" + file}, args...)
}

func hash(fileSets []map[string]string) string {
	var content []byte
	for _, files := range fileSets {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			content = fmt.Appendf(content, "%s %d %s", name, len(files[name]), files[name])
		}
	}
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
