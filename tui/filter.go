package tui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// fields are what a filter can name, as in ns:shop. A plain word looks in all of
// them, and in the last, which has no name.
var fields = [...]struct {
	name string
	of   func(*finding.Finding) []string
}{
	{"ns", func(f *finding.Finding) []string { return []string{f.Namespace} }},
	{"rule", func(f *finding.Finding) []string { return []string{f.Rule, f.Cause} }},
	{"user", func(f *finding.Finding) []string { return []string{f.User} }},
	{"kind", func(f *finding.Finding) []string { return []string{f.Kind} }},
	{"name", func(f *finding.Finding) []string { return []string{f.Name} }},
	{"severity", func(f *finding.Finding) []string { return []string{string(f.Severity)} }},
	{"status", func(f *finding.Finding) []string { return []string{string(f.Status)} }},
	{"", func(f *finding.Finding) []string {
		return append([]string{f.ID, f.Namespace + "/" + f.Name, f.Path, f.Message, f.IntroducedBy}, f.Keys...)
	}},
}

// A vocabulary holds each distinct word of a field once, with the findings that
// use it. Findings share most of their words, so it is far less text to search.
type vocabulary struct {
	text  string    // the words in lower case, each followed by a space
	ends  []int     // where each word's space is
	users [][]int32 // for each word
}

func newVocabulary(findings []finding.Finding, of func(*finding.Finding) []string) vocabulary {
	var v vocabulary
	var text strings.Builder
	numbers := map[string]int{}
	for i := range findings {
		for _, value := range of(&findings[i]) {
			for word := range strings.FieldsSeq(finding.Printable(value)) {
				n, known := numbers[word]
				if !known {
					n = len(v.ends)
					numbers[word] = n
					text.WriteString(strings.ToLower(word))
					v.ends, v.users = append(v.ends, text.Len()), append(v.users, nil)
					text.WriteByte(' ')
				}
				v.users[n] = append(v.users[n], int32(i))
			}
		}
	}
	v.text = text.String()
	// Side by side, the users of one word after another are read without a cache miss each.
	all := slices.Concat(v.users...)
	for n, users := range v.users {
		v.users[n], all = all[:len(users)], all[len(users):]
	}
	return v
}

// find sets found for each finding that has a word containing part.
func (v *vocabulary) find(part string, found []bool) {
	// Common text is soon found in every finding, and then the other words can add nothing.
	for at, word, settled := 0, 0, 0; ; {
		for settled < len(found) && found[settled] {
			settled++
		}
		if settled == len(found) {
			return
		}
		offset := strings.Index(v.text[at:], part)
		if offset < 0 {
			return
		}
		for v.ends[word] < at+offset {
			word++
		}
		for _, i := range v.users[word] {
			found[i] = true
		}
		at = v.ends[word]
	}
}

// A filter is a query: terms that must all hold, each [!][field:]text[,text...].
type filter struct {
	query string
	// known holds the results of the last query's terms, since typing changes only one.
	known map[string][]bool
}

// apply returns which findings the query rules out.
func (f *filter) apply(c *catalog, marks []mark) []bool {
	hidden := make([]bool, len(c.Findings))
	known := map[string][]bool{}
	for term := range strings.FieldsSeq(strings.ToLower(f.query)) {
		term, negated := strings.CutPrefix(term, "!")
		found := f.known[term]
		if found == nil {
			found = c.search(term, marks)
		}
		known[term] = found
		for i := range found {
			if found[i] == negated {
				hidden[i] = true
			}
		}
	}
	f.known = known
	return hidden
}

// search returns the findings that a term matches, or nil if it has no text yet.
func (c *catalog) search(term string, marks []mark) []bool {
	vocabularies := c.words[:]
	name, text, named := strings.Cut(term, ":")
	byMark := named && name == "mark"
	if byMark {
		term = text
	}
	for i, field := range fields {
		if named && name != "" && name == field.name {
			vocabularies, term = c.words[i:i+1], text
		}
	}
	parts := strings.FieldsFunc(term, func(r rune) bool { return r == ',' })
	if len(parts) == 0 {
		return nil
	}
	found := make([]bool, len(c.Findings))
	if byMark {
		for i, m := range marks {
			verdict := cmp.Or(string(m.verdict), "none")
			found[i] = slices.ContainsFunc(parts, func(part string) bool { return strings.HasPrefix(verdict, part) })
		}
		return found
	}
	for _, part := range parts {
		for i := range vocabularies {
			vocabularies[i].find(part, found)
		}
	}
	return found
}
