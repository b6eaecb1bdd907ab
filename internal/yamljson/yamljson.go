// Package yamljson converts YAML to JSON as Kubernetes reads it, but keeps what
// the usual conversion loses: keys that are repeated, and the line of each token.
package yamljson

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// MaxDocument is the size of the largest document that is converted. Parsing
// takes many times as much memory.
const MaxDocument = 16 << 20

// ErrLimit marks a document that is too large, too deep, or all aliases.
var ErrLimit = errors.New("over a limit")

// A Document is one document of a stream.
type Document struct {
	// JSON has line breaks where the YAML had, so that a token which follows n
	// of them was on line Line+n. What an alias stands for is on the alias's line.
	JSON []byte
	Line int // from 1
}

// An Error tells why a document is not YAML. It never quotes the document.
type Error struct {
	Line   int // from 1, in the stream
	Reason string
	limit  bool
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

// Is reports whether the document was refused for a limit.
func (e *Error) Is(target error) bool { return e.limit && target == ErrLimit }

// Documents converts each document of a stream that is not empty. A bad one
// yields an [*Error] and its first line, and the rest follow.
func Documents(text []byte) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		line := 1
		for rest := text; len(rest) > 0; {
			source := rest[:DocumentEnd(rest)]
			rest = rest[len(source):]
			document, err := convert(source, line)
			if err != nil {
				if !yield(Document{Line: line}, err) {
					return
				}
			} else if document.JSON != nil && !yield(document, nil) {
				return
			}
			line += bytes.Count(source, []byte{'\n'})
		}
	}
}

// DocumentEnd returns the length of the first document of text. YAML allows a
// marker at the start of a line nowhere else, so no parsing is needed.
func DocumentEnd(text []byte) int {
	end, begun := 0, false
	for line := range bytes.Lines(text) {
		switch {
		case isMarker(line, "---") && begun:
			return end
		case isMarker(line, "..."):
			return end + len(line)
		case !begun:
			// Comments and directives belong to the document that follows.
			content := bytes.TrimSpace(line)
			begun = len(content) > 0 && content[0] != '#' && line[0] != '%'
		}
		end += len(line)
	}
	return end
}

func isMarker(line []byte, marker string) bool {
	return len(line) >= 3 && string(line[:3]) == marker && (len(line) == 3 || line[3] <= ' ')
}

func convert(source []byte, firstLine int) (Document, *Error) {
	if len(source) > MaxDocument {
		return Document{}, &Error{Line: firstLine, Reason: fmt.Sprintf("a YAML document is larger than %d MiB", MaxDocument>>20), limit: true}
	}
	var document yaml.Node
	if err := yaml.Unmarshal(source, &document); err != nil {
		return Document{}, syntaxError(err, firstLine)
	}
	if len(document.Content) == 0 || document.Content[0].ShortTag() == "!!null" {
		return Document{}, nil
	}
	root := document.Content[0]
	w := writer{json: make([]byte, 0, len(source)), line: root.Line, budget: aliasBudget + aliasRatio*len(source)}
	if err := w.value(root, 0); err != nil {
		err.Line += firstLine - 1
		return Document{}, err
	}
	return Document{JSON: w.json, Line: firstLine + root.Line - 1}, nil
}

// syntaxError takes the parser's line and reason, up to any name that it quotes.
func syntaxError(err error, firstLine int) *Error {
	parts := regexp.MustCompile(`^(?:yaml: )?(?:line (\d+): )?(unknown anchor|.*)`).FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1]) // 0 if there is none
	return &Error{Line: firstLine + max(line, 1) - 1, Reason: parts[2]}
}
