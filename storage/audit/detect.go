package audit

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
)

// mentionsEvent reports whether text has a name that only events have.
func mentionsEvent(text string) bool {
	return strings.Contains(text, "auditID") || strings.Contains(text, "AuditId") || strings.Contains(text, "protoPayload")
}

// Promising reports whether a text that starts with head was meant to be
// evidence, so that a failure to read it is a loss. A template was not.
func Promising(head []byte) bool {
	text := jsonwalk.View(head[:min(len(head), 16<<10)])
	return strings.Contains(text, nativePrefix) || patterns().event.MatchString(text) || patterns().apiVersion.MatchString(text) && !strings.Contains(text, "{{")
}

var patterns = sync.OnceValue(func() (p struct{ event, apiVersion, legacy, yamlStart, yamlKey *regexp.Regexp }) {
	p.event = regexp.MustCompile(`auditID\\*"+ ?:|AuditId|protoPayload"?:`)
	p.apiVersion = regexp.MustCompile(`apiVersion"?: *"?[a-z0-9./]*v[1-9]`)
	p.legacy = regexp.MustCompile(`^\S+ AUDIT: id="`)
	p.yamlStart = regexp.MustCompile(`^(\s*#.*\n|\s*\n)*(---|%YAML|[ -]*["']?[\w.@/-]+["']?:\s|\{\s*\w+:\s)`)
	p.yamlKey = regexp.MustCompile(`(?m)^[ {-]*["']?(apiVersion|kind|protoPayload|auditID)["']?:`)
	return p
})

// Detect tells a text's layout from its first ChunkSize bytes.
func Detect(head []byte) (Layout, error) {
	// A log that was truncated under its writer starts with a hole.
	text := strings.TrimLeft(jsonwalk.View(head), "\x00 \t\r\n")
	first, _, _ := strings.Cut(text, "\n")
	switch warnings := preamble(text, "{", "["); {
	case strings.HasPrefix(text, nativePrefix):
		if strings.Contains(first, "}"+nativePrefix) {
			return JSON, nil
		}
		return Lines, nil
	case strings.Contains(text, "\x00") && !strings.Contains(text, nativePrefix):
		return 0, ErrUnrelated
	case patterns().legacy.MatchString(first):
		return 0, ErrLegacy
	case startsJSON(text):
		if hasWholeLine(text) {
			return Lines, nil
		}
		return JSON, nil
	case startsJSON(text[warnings:]) && !strings.Contains(text[:warnings], "---") && !hasWholeLine(text):
		return JSON, nil
	case patterns().yamlStart.MatchString(text) && patterns().yamlKey.MatchString(text):
		return YAML, nil
	case preamble(text, "apiVersion:") > 0:
		return YAML, nil
	case findTable(text) != nil:
		return CSV, nil
	}
	return Lines, nil
}

// preamble returns the length of the few lines, such as a tool's warnings, that
// come before a line whose first word is one of starts. It is 0 if there is none.
func preamble(text string, starts ...string) int {
	const longest = 1024
	length := 0
	for line := range strings.Lines(text[:min(len(text), longest)]) {
		if word, _, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " "); slices.Contains(starts, word) {
			return length
		}
		if strings.ContainsAny(line, "{}") {
			break
		}
		length += len(line)
	}
	return 0
}

// startsJSON tells an object, or an array of records, from a prefix in brackets.
func startsJSON(text string) bool {
	if text == "" {
		return false
	}
	rest := jsonwalk.New(text[1:])
	next := rest.Peek()
	return text[0] == '{' && (next == '"' || next == '}') || text[0] == '[' && strings.IndexByte(`{["]`, next) >= 0
}

// hasWholeLine reports whether an object, not the last of an array, fills a line.
func hasWholeLine(text string) bool {
	for line := range strings.Lines(text) {
		text = text[len(line):]
		if rest := jsonwalk.New(text); line[0] == '{' && line[len(line)-1] == '\n' && rest.Peek() != ']' && rest.Peek() != ',' && isOneValue(line) {
			return true
		}
	}
	return false
}

func isOneValue(text string) bool {
	c := jsonwalk.New(text)
	c.Skip()
	return c.Done()
}
