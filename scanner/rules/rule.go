// Package rules judges a case: it says which of an object's faults and losses
// are accidents, how sure that is, and which write did it.
//
// A rule is a plain value: a name, a document, the signs that wake it, and one
// pure function of a case. People and controllers remove entries on purpose all
// day, so most of each rule is about when to keep quiet. Where a hit rests on
// an inference it is a warning at most, and where it could be deliberate it is info.
package rules

import (
	"embed"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// A Rule finds one kind of fault.
type Rule struct {
	Name  string
	Wakes Sign // it finds nothing in an object that shows none of these
	check func(*Case) []Hit
}

// All lists the rules.
var All = []*Rule{DuplicateKey, MissingKey, EntryErased, NullDropped, NullInjected, FieldDropped}

//go:generate go run ../../internal/ruledoc ../../docs/rules.md
//go:embed doc/*.md
var documents embed.FS

// Doc returns the rule's document, in Markdown: a title, a one-sentence summary, then sections.
func (r *Rule) Doc() string {
	text, _ := documents.ReadFile("doc/" + r.Name + ".md")
	return string(text)
}

// Summary returns the first sentence of the rule's document.
func (r *Rule) Summary() string {
	return strings.Join(strings.Fields(strings.SplitN(r.Doc(), "\n\n", 3)[1]), " ")
}

// The causes of findings.
const (
	DuplicateDelete = "duplicate-delete"
	KeyCollision    = "key-collision"
	ListReplaced    = "list-replaced"
	KeylessEntry    = "keyless-entry"
	StaleUpdate     = "stale-update"
	ApplyOwnership  = "apply-ownership"
	MergePatchNull  = "merge-patch-null"
	SchemaPruning   = "schema-pruning"
	ApplyRemoval    = "apply-removal"
	DuplicateField  = "duplicate-field"
)

// Judge runs the rules that the signs wake.
func Judge(c *Case, signs Sign) (hits []Hit) {
	for _, rule := range All {
		if rule.Wakes&signs == 0 {
			continue
		}
		for _, hit := range c.settle(rule.check(c)) {
			if hit.Rule = rule; hit.Status == finding.Open && c.nameless() {
				hit.Severity = finding.Info
			}
			hits = append(hits, hit)
		}
	}
	return withoutCauses(hits)
}

// withoutCauses drops the duplicates that an erasure already tells of: one incident is one finding.
func withoutCauses(hits []Hit) []Hit {
	type place struct {
		path, key string
		open      bool
	}
	told := map[place]bool{}
	for _, h := range hits {
		if h.Rule == EntryErased && h.Severity != finding.Info {
			for _, key := range h.Keys() {
				told[place{h.Path.String(), key, false}] = true
				if h.Cause == KeyCollision && h.Status == finding.Open {
					told[place{h.Path.String(), key, true}] = true
				}
			}
		}
	}
	return slices.DeleteFunc(hits, func(h Hit) bool {
		open, path := h.Status == finding.Open, h.Path.String()
		return h.Rule == DuplicateKey && (!open || h.ManifestOnly) &&
			!slices.ContainsFunc(h.Keys(), func(key string) bool { return !told[place{path, key, open}] })
	})
}
