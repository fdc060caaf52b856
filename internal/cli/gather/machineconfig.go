package gather

// redactMachineConfig keeps the names of the files and units, and drops their contents, the users and the disks.
// Any file may hold a credential, and a rendered config holds the cluster's pull secret.
func redactMachineConfig(spec map[string]any) {
	config, isIgnition := spec["config"].(map[string]any)
	if !isIgnition {
		delete(spec, "config")
		return
	}
	keepOnly(config, "ignition", "storage", "systemd")
	keepOnly(child(config, "ignition"), "version")
	storage, systemd := child(config, "storage"), child(config, "systemd")
	keepOnly(storage, "files")
	for _, file := range children(storage, "files") {
		keepOnly(file, "path", "mode", "overwrite")
		file["contents"] = map[string]any{"source": "data:," + redacted}
	}
	keepOnly(systemd, "units")
	for _, unit := range children(systemd, "units") {
		keepOnly(unit, "name", "enabled", "mask", "dropins")
		for _, dropin := range children(unit, "dropins") {
			keepOnly(dropin, "name")
		}
	}
}

func child(fields map[string]any, key string) map[string]any {
	found, _ := fields[key].(map[string]any)
	return found
}

func children(fields map[string]any, key string) (found []map[string]any) {
	items, _ := fields[key].([]any)
	for _, item := range items {
		if item, ok := item.(map[string]any); ok {
			found = append(found, item)
		}
	}
	return found
}
