package gather

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	redacted       = "REDACTED"
	sensitiveWords = `passw|passphrase|secret|token|psk|credential|authorization|(?:private|api|access|auth)[-_]?key`
)

var (
	sensitiveName = regexp.MustCompile(`(?i)` + sensitiveWords)
	// sensitiveSetting matches name=value, "name": "value" and --name value.
	sensitiveSetting = regexp.MustCompile(`(?i)((?:` + sensitiveWords + `)[\w.-]*(?:=|\\*"?: *)|--[\w-]*(?:` +
		sensitiveWords + `)[\w-]* +)(?:bearer +|basic +)?(?:\\*"[^"]*"|'[^']*'|[^\s"]+)`)
	// userInfo matches a word up to its last @, and tells an image's digest from a host.
	userInfo   = regexp.MustCompile(`[^\s"]*@(?:sha256:)?`)
	privateKey = regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*PRIVATE KEY-----|$)`)
	// platformAnnotation matches the keys of OpenShift, Kubernetes, the network plugins and cnoctl.
	platformAnnotation = regexp.MustCompile(`^(?:[^/]*\.)?(?:openshift\.io|kubernetes\.io|k8s\.io|ovn\.org|cncf\.io|cnoctl\.io)/`)
)

// redactObject removes credentials in place. Of the kinds that are known to hold some, only what is known to be safe stays.
func redactObject(object *unstructured.Unstructured) {
	spec, _ := object.Object["spec"].(map[string]any)
	switch object.GetKind() {
	case "MachineConfig":
		redactMachineConfig(spec)
	case "ControllerConfig":
		keepOnly(spec, "network", "networkType", "ipFamilies", "clusterDNSIP", "platform", "infra", "dns", "proxy",
			"releaseImage", "baseOSContainerImage", "images")
	case "ConfigMap":
		delete(object.Object, "binaryData")
	}
	for _, path := range keyedByNames(object.GetKind()) {
		if value, found, _ := unstructured.NestedFieldCopy(object.Object, path...); found {
			defer unstructured.SetNestedField(object.Object, value, path...) //nolint:errcheck // it came from there
		}
	}
	redactValue("", object.Object)
}

// keyedByNames lists the maps whose keys name a pod, a resource or a label, and whose values are
// times, amounts or what selects a node. A key such as token-server-0 marks no credential there.
func keyedByNames(kind string) [][]string {
	switch kind {
	case "PodDisruptionBudget":
		return [][]string{{"status", "disruptedPods"}}
	case "Node":
		return [][]string{{"metadata", "labels"}, {"status", "capacity"}, {"status", "allocatable"}}
	case "MachineConfigPool":
		return [][]string{{"spec", "nodeSelector", "matchLabels"}}
	}
	return nil
}

func keepOnly(fields map[string]any, keys ...string) {
	for key := range fields {
		if !slices.Contains(keys, key) {
			delete(fields, key)
		}
	}
}

// redactValue returns a value of JSON without its credentials. Name is the key that it stands under.
func redactValue(name string, value any) any {
	switch value := value.(type) {
	case map[string]any:
		redactFields(name, value)
	case []any:
		redactItems(name, value)
	case string:
		if value != "" && sensitiveName.MatchString(name) {
			return redacted
		}
		return redactString(value)
	}
	return value
}

func redactFields(name string, fields map[string]any) {
	for key, value := range fields {
		switch {
		case name == "annotations" && !keepsAnnotation(key):
			fields[key] = redacted
		case sensitiveName.MatchString(name):
			fields[key] = redactValue(name, value)
		case key == "value":
			variable, _ := fields["name"].(string) // as in a container's environment
			fields[key] = redactValue(variable, value)
		default:
			fields[key] = redactValue(key, value)
		}
	}
}

func redactItems(name string, items []any) {
	afterSensitiveFlag := false
	for i, item := range items {
		items[i] = redactValue(name, item)
		word, isText := item.(string)
		if isText && afterSensitiveFlag {
			items[i] = redacted
		}
		afterSensitiveFlag = strings.HasPrefix(word, "-") && !strings.Contains(word, "=") && sensitiveName.MatchString(word)
	}
}

// keepsAnnotation drops kubectl's copy of the whole object, and whatever other tools have written.
func keepsAnnotation(key string) bool {
	return platformAnnotation.MatchString(key) && !strings.Contains(key, "last-applied")
}

// redactString looks inside JSON that is stored as text, such as a CNI configuration or a workflow's record.
func redactString(text string) string {
	trimmed := strings.TrimSpace(text)
	var tree any
	holdsJSON := strings.HasPrefix(trimmed, "{") || strings.HasPrefix(trimmed, "[")
	if !holdsJSON || json.Unmarshal([]byte(text), &tree) != nil {
		return redactText(text)
	}
	encoded, err := json.Marshal(redactValue("", tree))
	if err != nil {
		return redacted
	}
	if !strings.Contains(string(encoded), redacted) {
		return text
	}
	return string(encoded)
}

func redactText(text string) string {
	text = privateKey.ReplaceAllString(text, redacted)
	text = userInfo.ReplaceAllStringFunc(text, redactUserInfo)
	return sensitiveSetting.ReplaceAllString(text, "${1}"+redacted)
}

// redactUserInfo also covers user:password@host with no scheme, as a proxy may be written.
func redactUserInfo(word string) string {
	if strings.HasSuffix(word, "@sha256:") || !strings.Contains(word, ":") {
		return word
	}
	if scheme, _, isURL := strings.Cut(word, "://"); isURL {
		return scheme + "://" + redacted + "@"
	}
	return redacted + "@"
}
