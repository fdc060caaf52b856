package cli

import (
	"strings"
	"testing"
)

func TestAGlobMatchesWholeNamesAndCrossesSlashes(t *testing.T) {
	const login = "default/api-prod-eu:6443/kube:admin"
	contexts := []string{"prod-2", "prod-1", "preprod-1", login}
	for glob, want := range map[string]string{
		"prod-*": "prod-1 prod-2", "prod-[^1]": "prod-2", "*prod-?": "preprod-1 prod-1 prod-2",
		"*api-prod*": login, "*/api-*/*": login, login: login,
	} {
		if got, err := matchContexts(glob, contexts); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s matches %q, %v; want %s", glob, got, err, want)
		}
	}
}

func TestAFleetThatCannotBeIsAUsageError(t *testing.T) {
	for flags, want := range map[string]string{
		"--contexts=":                 "no context matches",
		"--contexts prod":             `no context matches "prod"`,
		"--contexts prod-[":           "syntax error",
		"--contexts * --watch":        "follows one cluster",
		"--contexts * --context prod": "--context cannot go with --contexts",
		"--contexts * --token mine":   "--token cannot go with --contexts",
		"--contexts * --user me":      "--user cannot go with --contexts",
	} {
		if code, stdout, stderr := withoutCluster(t, "status "+flags); code != 2 || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, stdout %q, stderr %q", flags, code, stdout, stderr)
		}
	}
}
