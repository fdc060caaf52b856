package configfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
)

// syntaxError rewords a parser's error. Its problems are fixed phrases, but for
// the one that names an anchor.
func syntaxError(text []byte, err error) error {
	line, problem := splitError(err)
	switch {
	case strings.HasPrefix(problem, "unknown anchor"):
		return errors.New("YAML syntax: an alias names no anchor; quote a value that starts with *")
	case strings.HasPrefix(problem, "exceeded max depth"):
		return errTooDeep(max(line, 1))
	case strings.Contains(problem, "UTF-"), strings.Contains(problem, "control characters"), problem == "invalid Unicode character":
		return fmt.Errorf("the file is not plain text (%s); save it as UTF-8", problem)
	}
	line = max(problemLine(text, line, problem), 1)
	if number, cause := hiddenCause(text, line, err); cause != "" {
		return fmt.Errorf("YAML syntax, line %d: %s", number, cause)
	}
	if problem == "found character that cannot start any token" {
		problem += ", such as a tab used to indent, a ` or an @"
	}
	return fmt.Errorf("YAML syntax, line %d: %s", line, problem)
}

func splitError(err error) (line int, problem string) {
	problem = strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(problem, "line %d:", &line); err == nil {
		_, problem, _ = strings.Cut(problem, ": ")
	}
	return line, problem
}

// problemLine corrects yaml.v3, which names the line where the enclosing block
// or token began. yaml.v2 names the line of the problem itself.
func problemLine(text []byte, began int, problem string) int {
	switch problem {
	case "found unexpected end of stream", "found unexpected document indicator", "could not find expected ':'":
		return began // of the unclosed quote, or of the key
	}
	var err error
	for decoder := yamlv2.NewDecoder(bytes.NewReader(text)); err == nil; {
		err = decoder.Decode(&discard{})
	}
	line, same := splitError(err)
	if same != problem {
		return began
	}
	switch strings.TrimPrefix(problem, "did not find expected ") {
	case "key", "node content", "'-' indicator", "',' or ']'", "',' or '}'", "<document start>", "found undefined tag handle":
		line++ // the parser counts from 0 and its scanner from 1
	}
	return min(line, bytes.Count(bytes.TrimRight(text, "\r\n"), []byte("\n"))+1)
}

// discard lets a document be parsed without expanding it.
type discard struct{}

func (*discard) UnmarshalYAML(func(any) error) error { return nil }
