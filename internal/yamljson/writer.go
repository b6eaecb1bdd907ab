package yamljson

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

const (
	maxDepth = 1000

	// Aliases may make a document this many bytes, plus this many times its size.
	aliasBudget = 4 << 20
	aliasRatio  = 8
)

// A writer turns one document's nodes into JSON.
type writer struct {
	json   []byte
	line   int // of the YAML, that the end of json stands for
	budget int // for the length of json; merging, which may write nothing, lowers it
}

// moveTo breaks lines up to n's. An anchor lies before its alias, so what an
// alias stands for moves nothing.
func (w *writer) moveTo(n *yaml.Node) {
	for ; w.line < n.Line; w.line++ {
		w.json = append(w.json, '\n')
	}
}

func (w *writer) check(depth int) *Error {
	switch {
	case depth > maxDepth:
		return &Error{Line: w.line, Reason: fmt.Sprintf("YAML is nested more than %d deep", maxDepth), limit: true}
	case len(w.json) > w.budget:
		return &Error{Line: w.line, Reason: fmt.Sprintf("YAML aliases expand to more than %d MiB plus %d times the document", aliasBudget>>20, aliasRatio), limit: true}
	}
	return nil
}

func (w *writer) value(n *yaml.Node, depth int) *Error {
	if err := w.check(depth); err != nil {
		return err
	}
	w.moveTo(n)
	switch n.Kind {
	case yaml.AliasNode:
		return w.value(n.Alias, depth+1)
	case yaml.MappingNode:
		return w.mapping(n, depth)
	case yaml.SequenceNode:
		w.json = append(w.json, '[')
		for i, item := range n.Content {
			if i > 0 {
				w.json = append(w.json, ',')
			}
			if err := w.value(item, depth+1); err != nil {
				return err
			}
		}
		w.json = append(w.json, ']')
		return nil
	}
	text, isString, err := scalar(n)
	if isString {
		w.quote(text)
	} else {
		w.json = append(w.json, text...)
	}
	return err
}

func (w *writer) quote(text string) {
	w.json, _ = jsontext.AppendQuote(w.json, text) // invalid UTF-8 is replaced, as Kubernetes does
}

type member struct {
	name       string
	key, value *yaml.Node
	merged     bool
}

func (w *writer) mapping(n *yaml.Node, depth int) *Error {
	members, err := w.members(make([]member, 0, len(n.Content)/2), n, false, depth)
	if err != nil {
		return err
	}
	w.json = append(w.json, '{')
	for i, m := range withoutOverridden(members) {
		if i > 0 {
			w.json = append(w.json, ',')
		}
		w.moveTo(m.key)
		w.quote(m.name)
		w.json = append(w.json, ':')
		if err := w.value(m.value, depth+1); err != nil {
			return err
		}
	}
	w.json = append(w.json, '}')
	return nil
}

// members lists a mapping with its merge keys expanded, so that the last of a
// name is the one that Kubernetes takes.
func (w *writer) members(list []member, n *yaml.Node, merged bool, depth int) ([]member, *Error) {
	w.budget -= 1 + len(n.Content)/2
	err := w.check(depth)
	for i := 0; i < len(n.Content) && err == nil; i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		if key.Tag == "!!merge" && key.Value == "<<" {
			list, err = w.merge(list, value, depth)
			continue
		}
		if resolve(key).Kind != yaml.ScalarNode {
			return nil, &Error{Line: key.Line, Reason: "a key is not a scalar"}
		}
		m := member{key: key, value: value, merged: merged}
		m.name, _, err = scalar(resolve(key))
		list = append(list, m)
	}
	return list, err
}

func (w *writer) merge(list []member, value *yaml.Node, depth int) (_ []member, err *Error) {
	sources := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		sources = value.Content
	}
	for _, source := range slices.Backward(sources) {
		if resolve(source).Kind != yaml.MappingNode {
			return nil, &Error{Line: source.Line, Reason: "only mappings can be merged"}
		}
		if list, err = w.members(list, resolve(source), true, depth+1); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// withoutOverridden drops what a merge overrides or has overridden. That is
// what merging is for, unlike a key that was written twice.
func withoutOverridden(members []member) []member {
	if !slices.ContainsFunc(members, func(m member) bool { return m.merged }) {
		return members
	}
	last := make(map[string]int, len(members))
	for i, m := range members {
		last[m.name] = i
	}
	var kept []member
	for i, m := range members {
		if winner := last[m.name]; winner == i || !m.merged && !members[winner].merged {
			kept = append(kept, m)
		}
	}
	return kept
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// scalar returns a string's text, or the JSON of any other scalar.
func scalar(n *yaml.Node) (text string, isString bool, _ *Error) {
	tag := n.ShortTag()
	if n.Style == 0 || tag == "!!bool" { // the booleans of YAML 1.1
		switch n.Value {
		case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE":
			return "true", false, nil
		case "n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE":
			return "false", false, nil
		}
	}
	var err error
	switch tag {
	case "!!null":
		return "null", false, nil
	case "!!binary":
		var decoded string
		if err = n.Decode(&decoded); err == nil {
			return decoded, true, nil
		}
	case "!!int", "!!float", "!!bool":
		if i, err := strconv.ParseInt(n.Value, 10, 64); err == nil && tag == "!!int" && strconv.FormatInt(i, 10) == n.Value {
			return n.Value, false, nil
		}
		var number any // int, uint64 or float64
		var encoded []byte
		if err = n.Decode(&number); err == nil {
			encoded, err = json.Marshal(number)
			text = string(encoded)
		}
	default:
		return n.Value, true, nil
	}
	if err != nil {
		return "", false, &Error{Line: n.Line, Reason: "a value cannot be written in JSON as " + tag}
	}
	return text, false, nil
}
