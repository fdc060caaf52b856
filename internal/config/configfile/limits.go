package configfile

import (
	"bytes"
	"fmt"
	"io"
)

// The limits on a file. Past one of them the file is refused whole.
const (
	// MaxFileSize is in bytes. It also bounds the text after aliases are expanded.
	MaxFileSize = 4 << 20
	// MaxPunctuation bounds how often the characters , : - ? [ { # occur, which
	// bounds the parser's memory before it starts.
	MaxPunctuation = 150_000
	// MaxDepth is how deep lists, objects and aliases may nest.
	MaxDepth = 64
	// MaxValues counts every value in the file after aliases are expanded.
	MaxValues = 200_000
	// MaxListLength bounds the entries of a list and the keys of an object.
	MaxListLength = 10_000
	// MaxTagDirectives bounds how often %TAG occurs.
	MaxTagDirectives = 100
	// MaxObjects bounds the documents of a file, counting each item of a List.
	MaxObjects = 1000
	// MaxOperations bounds the operations of all JSON Patches.
	MaxOperations = 200
	// MaxValuesInAll is MaxValues for all the files of one command.
	MaxValuesInAll = 1_000_000
)

// MaxFaults is how many faults of form, and how many warnings, are listed.
const MaxFaults = 1000

// ReadBounded reads no more than it takes to tell that a file is too large.
func ReadBounded(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("reading the configuration: %w", err)
	}
	return data, nil
}

// checkPunctuation stands in for a limit on nodes, which the YAML parser lacks:
// it builds about two nodes, or one comment, at most for each of these characters.
func checkPunctuation(text []byte) error {
	count := 0
	for _, mark := range []byte(",:-?[{#") {
		count += bytes.Count(text, []byte{mark})
	}
	if count > MaxPunctuation {
		return fmt.Errorf("the file has too many entries: it holds %d of the characters , : - ? [ { # and the limit is %d", count,
			MaxPunctuation)
	}
	return nil
}

func errTooDeep(line int) error {
	return fmt.Errorf("the file nests deeper than the limit of %d levels, or an alias contains itself (line %d)", MaxDepth, line)
}

// budget counts what a file expands to.
type budget struct{ values, bytes int }

func (b *budget) spend(values, size, line int) error {
	b.values += values
	b.bytes += size
	switch {
	case b.values > MaxValues:
		return fmt.Errorf("the file, with any aliases expanded, has more than the limit of %d values (line %d)", MaxValues, line)
	case b.bytes > MaxFileSize:
		return fmt.Errorf("the file, with its aliases expanded, is larger than the limit of %d MiB (line %d)", MaxFileSize>>20, line)
	}
	return nil
}
