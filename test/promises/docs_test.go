package promises_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link       = regexp.MustCompile(`\]\(([^):]*?)(?:#([^)]+))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuated = regexp.MustCompile(`[^\w -]`)
)

func TestEveryLinkInTheManualLeadsSomewhereAndEveryPageIsInTheIndex(t *testing.T) {
	const index = "../../docs/README.md"
	pages, _ := filepath.Glob("../../docs/*.md")
	inFolders, _ := filepath.Glob("../../docs/*/*.md")
	unlisted := slices.Concat(pages, inFolders)
	for _, page := range slices.Concat(pages, inFolders, []string{"../../README.md"}) {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil || match[2] != "" && !slices.Contains(anchors(read(t, target)), match[2]) {
				t.Errorf("%s: %s leads nowhere", page, match[0])
			}
			if page == index {
				unlisted = slices.DeleteFunc(unlisted, func(p string) bool { return p == target })
			}
		}
	}
	if !slices.Equal(unlisted, []string{index}) {
		t.Errorf("pages that the index does not list, beside itself: %v", unlisted)
	}
}

func anchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(punctuated.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return names
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
