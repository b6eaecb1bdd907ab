package finding

import "testing"

// Triage files and baselines hold IDs, so they may never change.
func TestIDsAreStable(t *testing.T) {
	object := Object{Group: "apps", Kind: "Deployment", Namespace: "env-dedupe", Name: "web", UID: "does not count"}
	if id := NewID("entry-erased", object, "spec.template.spec.containers[name=app].env"); id != "e8b46c2cc5e9" {
		t.Errorf("the ID is %s", id)
	}
}

func TestAnOccurrenceCoversItselfAndNoLaterLoss(t *testing.T) {
	at := func(revision int64, auditID string, seen int64, status Status, keys ...string) *Finding {
		return &Finding{ID: "a", Object: Object{UID: "u"}, Status: status, Keys: keys, Write: Write{Revision: revision, AuditID: auditID}, Sources: []Source{{Revision: seen}}}
	}
	recreated := at(5, "w1", 5, Open, "k")
	recreated.UID = "another"
	for name, test := range map[string]struct {
		old, now *Finding
		covers   bool
	}{
		"the same write":                {at(5, "w1", 5, Open, "k"), at(0, "w1", 0, Healed, "k"), true},
		"the same revision":             {at(5, "w1", 5, Open, "k"), at(5, "", 5, Open, "k"), true},
		"after compaction":              {at(5, "w1", 5, Open, "k"), at(0, "", 90, Open, "k"), true},
		"with the log that explains it": {at(0, "", 9, Open, "k"), at(5, "w1", 5, Open, "k"), true},
		"a second write":                {at(5, "w1", 5, Open, "k"), at(7, "w2", 7, Open, "k"), false},
		"a write after that snapshot":   {at(0, "", 9, Open, "k"), at(12, "", 12, Open, "k"), false},
		"another key":                   {at(0, "", 9, Open, "k"), at(0, "", 12, Open, "k", "l"), false},
		"open again":                    {at(5, "w1", 6, Healed, "k"), at(0, "", 12, Open, "k"), false},
		"a new object of the name":      {at(5, "w1", 5, Open, "k"), recreated, false},
	} {
		if got := test.old.Occurrence().Covers(test.now); got != test.covers {
			t.Errorf("%s: covers is %v", name, got)
		}
	}
}

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"plain 名前 é":         "plain 名前 é",
		"\x1b[2J\n\t\u009b":  `\x1b[2J\n\t\u009b`,
		"\u202egpj.exe \xff": `\u202egpj.exe \xff`,
	} {
		if got := Printable(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}
