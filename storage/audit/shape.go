package audit

import (
	"strings"

	"github.com/lacuna-k8s/lacuna/internal/jsonwalk"
)

// A shape is what the members of an object say that it is.
type shape struct {
	end                         int    // -1 if the object is torn
	apiVersion, kind, columns   string // as JSON
	auditID, verb               bool
	protoPayload, auditIDColumn bool
	metadata, spec, items       bool
	noItems                     bool
}

// inspect reads the object that text starts with, as far as it goes.
func inspect(text string) shape {
	var s shape
	c := jsonwalk.New(text)
	c.Enter('{')
	for name, ok := c.Member(); ok; name, ok = c.Member() {
		first := c.Peek()
		switch value := c.Skip(); {
		case name == "apiVersion" && first == '"':
			s.apiVersion = value
		case name == "kind" && first == '"':
			s.kind = value
		case name == "columns":
			s.columns = value
		case name == "auditID":
			s.auditID = first == '"'
		case name == "verb", name == "stage":
			s.verb = true
		case name == "protoPayload":
			s.protoPayload = first == '{'
		case name == "AuditId":
			s.auditIDColumn = true
		case name == "metadata":
			s.metadata = first == '{'
		case name == "items":
			s.items, s.noItems = true, strings.Trim(value, "[] \t\r\n") == ""
		case name == "spec":
			s.spec = first == '{'
		}
	}
	if s.end = c.Offset(); c.Failed() {
		s.end = -1
	}
	return s
}

type role uint8

const (
	envelope role = iota
	nativeEvent
	gkeEntry
	aksRow
	kubernetesObject
	brokenObject
	configuration // in the form of an object, but never stored in a cluster
)

func (s *shape) role(in scope) role {
	switch {
	case s.auditID && s.verb:
		return nativeEvent
	case s.protoPayload:
		return gkeEntry
	case s.auditIDColumn:
		return aksRow
	case in.objects && s.noItems && strings.HasSuffix(s.kind, `List"`) && !strings.HasPrefix(s.apiVersion, `"audit.k8s.io/`):
		return kubernetesObject // what kubectl prints for an empty namespace
	case !in.objects, s.items && (s.kind == "" || strings.HasSuffix(s.kind, `List"`)):
		return envelope
	case s.kind == "" && s.apiVersion == "" && in.kind != "" && s.metadata:
		return kubernetesObject
	case s.spec && (s.kind != "" || s.apiVersion != "") && (s.kind == "" || s.apiVersion == "" || !s.metadata):
		return brokenObject
	case s.kind == "" || s.apiVersion == "":
		return envelope
	case !s.metadata, strings.Contains(s.apiVersion, "config.k8s.io/"), strings.HasPrefix(s.apiVersion, `"audit.k8s.io/`), s.kind == `"Status"`:
		return configuration
	}
	return kubernetesObject
}
