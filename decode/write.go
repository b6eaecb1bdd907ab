package decode

import (
	"net/url"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode/tree"
)

// option returns a query parameter of the request.
func (w *Write) option(name string) string {
	if !strings.Contains(w.uri, name) {
		return ""
	}
	_, query, _ := strings.Cut(unquote(w.uri), "?")
	values, _ := url.ParseQuery(query)
	return values.Get(name)
}

// NamesManager reports whether the request chose its field manager, as every server-side apply must.
func (w *Write) NamesManager() bool { return w.option("fieldManager") != "" }

// FieldManager returns the name under which the server books the write in managedFields.
// It is empty if the log has no URIs.
func (w *Write) FieldManager() string {
	if manager := w.option("fieldManager"); manager != "" || len(w.uri) <= len(`""`) {
		return manager
	}
	program, _, _ := strings.Cut(w.UserAgent, "/")
	return program
}

// HasForce reports whether the request has the option that only a server-side apply may have.
func (w *Write) HasForce() bool { return w.option("force") != "" }

// Strict reports whether the server was told to refuse unknown and repeated fields.
func (w *Write) Strict() bool { return w.option("fieldValidation") == "Strict" }

// Selective reports whether a deletecollection is limited by a selector.
func (w *Write) Selective() bool { return w.option("labelSelector")+w.option("fieldSelector") != "" }

// Truncated reports whether the bodies were left out for their size.
func (w *Write) Truncated() bool { return strings.Contains(w.annotations, "audit.k8s.io/truncated") }

// Refusal returns the Status with which the server refused the write, or nil.
// Its texts quote values, so they must not reach a report.
func (w *Write) Refusal() *tree.Node {
	if w.Response.Get("message") != nil || w.reader == nil {
		return w.Response // older servers log the reason only here
	}
	return w.reader.JSON(w.status)
}

// A Mutation is the work of one mutating admission webhook.
type Mutation struct {
	Webhook string
	Patch   *tree.Node // a JSON Patch; nil at Metadata level
}

// Mutations returns the webhooks that changed the request.
func (w *Write) Mutations() (mutations []Mutation) {
	const mutated, patched = "mutation.webhook.admission.k8s.io/", "patch.webhook.admission.k8s.io/"
	if !strings.Contains(w.annotations, "mutation.webhook") {
		return nil
	}
	annotations := w.reader.JSON(w.annotations)
	for _, annotation := range annotations.Members() {
		call, ok := strings.CutPrefix(annotation.Name, mutated)
		if !ok {
			continue
		}
		if verdict := w.reader.JSON(annotation.Text()); verdict.Get("mutated").Text() == "true" {
			patch := w.reader.JSON(annotations.Get(patched + call).Text()).Get("patch")
			mutations = append(mutations, Mutation{verdict.Get("webhook").Text(), patch})
		}
	}
	return mutations
}
