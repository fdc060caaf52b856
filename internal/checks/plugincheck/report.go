package plugincheck

import (
	"fmt"
	"slices"
	"strings"
)

// Result is how a check came out.
type Result string

// A check passes only if every part of it could be judged.
const (
	Pass         Result = "pass"
	Fail         Result = "fail"
	NotCheckable Result = "not-checkable"
)

// Level is how much a requirement matters.
type Level string

// The levels.
const (
	Must   Level = "must"
	Should Level = "should" // a cluster works without it, with workarounds
	May    Level = "may"
	Old    Level = "old" // from OpenShift 3, and judged by what replaced it
)

// Check is one requirement and how it came out. Its JSON form is promised.
type Check struct {
	ID          int    `json:"id"`
	Requirement string `json:"requirement"`
	Level       Level  `json:"level"`
	Result      Result `json:"result"`
	// Message is the evidence, or the reason why there is none.
	Message string `json:"message"`
	// Fix says how to meet the requirement.
	Fix string `json:"fix"`
}

// FileProblem is a place in the folder that was not used as it stands. Its JSON form is promised.
type FileProblem struct {
	File string `json:"file"`
	// Line is 0 where the whole file is refused.
	Line int `json:"line,omitempty"`
	// Broken is false for something that is only unrelated.
	Broken  bool   `json:"broken"`
	Message string `json:"message"`
}

// Place gives "file:line".
func (p FileProblem) Place() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

func anyBroken(files []FileProblem) bool {
	return slices.ContainsFunc(files, func(p FileProblem) bool { return p.Broken })
}

// Threshold says what counts against a plugin. A broken file always does.
type Threshold string

// The thresholds, from the most lenient.
const (
	OnMust         Threshold = "must"
	OnAny          Threshold = "any"
	OnNotCheckable Threshold = "not-checkable"
)

// Report is the outcome of all checks. Its JSON form is promised.
type Report struct {
	// OK is true if nothing reaches the threshold.
	OK           bool          `json:"ok"`
	Passed       int           `json:"passed"`
	Failed       int           `json:"failed"`
	NotCheckable int           `json:"notCheckable"`
	Checks       []Check       `json:"checks"`
	Files        []FileProblem `json:"files"`
}

// Judge runs every check.
func Judge(f *Facts, threshold Threshold) Report {
	report := Report{OK: !anyBroken(f.files), Files: append([]FileProblem{}, f.files...)}
	for i, r := range requirements() {
		found := r.judge(f)
		report.Checks = append(report.Checks, Check{i + 1, r.title, r.level, found.result, found.message, r.fix})
		switch found.result {
		case Pass:
			report.Passed++
		case Fail:
			report.Failed++
			report.OK = report.OK && threshold == OnMust && r.level != Must
		case NotCheckable:
			report.NotCheckable++
			report.OK = report.OK && threshold != OnNotCheckable
		}
	}
	return report
}

// outcome is the result of a check, or of a part of one.
type outcome struct {
	result  Result
	message string
}

func pass(format string, args ...any) outcome { return outcome{Pass, fmt.Sprintf(format, args...)} }
func fail(format string, args ...any) outcome { return outcome{Fail, fmt.Sprintf(format, args...)} }
func unchecked(format string, args ...any) outcome {
	return outcome{NotCheckable, fmt.Sprintf(format, args...)}
}

// all gives the worst of the parts. Short of a failure, it also says what did hold. A part with no message is left out.
func all(parts ...outcome) outcome {
	said := map[Result][]string{}
	for _, part := range parts {
		if part.message != "" && !slices.Contains(said[part.result], part.message) {
			said[part.result] = append(said[part.result], part.message)
		}
	}
	held, open := strings.Join(said[Pass], "; "), strings.Join(said[NotCheckable], "; ")
	switch {
	case len(said[Fail]) > 0:
		return outcome{Fail, strings.Join(said[Fail], "; ")}
	case open != "" && held != "":
		return unchecked("%s (so far: %s)", open, held)
	case open != "":
		return outcome{NotCheckable, open}
	}
	return outcome{Pass, held}
}
