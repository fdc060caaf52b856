package main

import (
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// noticesOfAProgram returns those of a program that links one package of a module, which has these further files.
func noticesOfAProgram(t *testing.T, files map[string]string) (tree, error) {
	t.Helper()
	dir, project := t.TempDir(), tree{
		"go.mod":                plain([]byte("module mine.test\ngo 1.26\nrequire theirs.test v1.2.3\nreplace theirs.test => ./theirs\n")),
		"main.go":               plain([]byte("package main\nimport _ \"theirs.test/fork/used\"\nfunc main() {}\n")),
		"theirs/go.mod":         plain([]byte("module theirs.test\n")),
		"theirs/fork/used/a.go": plain([]byte("package used\n")),
	}
	for name, text := range files {
		project["theirs/"+name] = plain([]byte(text))
	}
	must(t, project.write(dir))
	works, err := listWorks(t.Context(), linux, dir, "linked", "-deps", ".")
	must(t, err)
	return notices(works)
}

func TestNoticesAreThoseAtAndAboveWhatIsLinked(t *testing.T) {
	files, err := noticesOfAProgram(t, map[string]string{
		"Licence.md": "terms", "NOTICE": "credit", "fork/COPYING": "other terms", "unused/LICENSE": "more", "README": "hello",
	})
	must(t, err)
	goFolder := strings.Fields(runtime.Version())[0]
	equal(t, "the files", files.names(), []string{
		"README.txt", goFolder + "/LICENSE", goFolder + "/PATENTS",
		"theirs.test@v1.2.3/Licence.md", "theirs.test@v1.2.3/NOTICE", "theirs.test@v1.2.3/fork/COPYING",
	})
	equal(t, "the notice", string(files["theirs.test@v1.2.3/NOTICE"].content), "credit")
	equal(t, "the list", string(files["README.txt"].content), noticesHeading+goFolder+": linked\ntheirs.test@v1.2.3: linked\n")
}

func TestAModuleWithoutALicenceFailsTheBuild(t *testing.T) {
	for _, files := range []map[string]string{
		nil, {"NOTICE": "credit"}, {"LICENSE": "\n"}, {"license.go": "package theirs"}, {"fork/LICENSE": "a part's terms"},
	} {
		if _, err := noticesOfAProgram(t, files); err == nil || !strings.Contains(err.Error(), "theirs.test@v1.2.3 is linked, but has no licence file") {
			t.Errorf("with %q: %v", files, err)
		}
	}
}

func TestAllThatTheRealProgramsHoldHasALicence(t *testing.T) {
	r := release{root: "../..", linuxPrograms: "./cmd/...", otherPrograms: "./cmd/cnoctl"}
	for _, p := range []platform{linux, {"darwin", "arm64"}, {"windows", "amd64"}} {
		works, err := r.works(t.Context(), p)
		must(t, err)
		files, err := notices(works)
		must(t, err)
		for _, name := range files.names() {
			if !fs.ValidPath(name) {
				t.Errorf("%s is outside the folder of notices", name)
			}
		}
		has := func(module string) bool {
			return slices.ContainsFunc(files.names(), func(name string) bool { return strings.HasPrefix(name, module+"@") })
		}
		equal(t, "the CRDs' module on "+p.os, has("github.com/openshift/api"), true)
		equal(t, "a module of Windows alone on "+p.os, has("github.com/inconshreveable/mousetrap"), p.os == "windows")
	}
}
