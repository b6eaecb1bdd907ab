package export

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// The phrases here are shared by the formats. They return text unescaped, and
// an empty string where the evidence does not say.

// count returns "1 Pod" or "1,200 Pods".
func count[N int | int64](n N, noun string) string {
	return english.Plural(int(n), noun, "")
}

// join is strings.Join without the empty parts.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// around returns text between before and after, unless it is empty.
func around(before, text, after string) string {
	if text == "" {
		return ""
	}
	return before + text + after
}

func onlyIf(holds bool, text string) string {
	if !holds {
		return ""
	}
	return text
}

// stamp returns t in the form that --at and --since-time take.
func stamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

func number[N int | int64](n N) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(int64(n), 10)
}

// when returns "at 2026-03-01T10:00:00Z, revision 412".
func when(t time.Time, revision int64) string {
	return around("at ", join(", ", stamp(t), around("revision ", number(revision), "")), "")
}

// subject names a finding's object, and its cluster in a report on a fleet.
func subject(r *report.Report, f *finding.Finding) string {
	return f.String() + onlyIf(f.Cluster != r.Cluster, around(" in ", f.Cluster, ""))
}

// ruleAndCause returns "entry-erased (duplicate-delete)".
func ruleAndCause(f *finding.Finding) string { return f.Rule + around(" (", f.Cause, ")") }

// place returns the path of a finding, with its first few keys.
func place(f *finding.Finding) string { return f.Path + around(": ", finding.Some(f.Keys, 6), "") }

// circumstances says who made a finding's write and when, and what came of it.
func circumstances(f *finding.Finding) string {
	var manifest string // only its file tells it from another of the same name
	if f.UID == "" && f.AuditID == "" && len(f.Sources) > 0 {
		manifest = "in " + cite(f.Sources[0])
	}
	return join("; ",
		manifest,
		join(" ", around("by ", f.User, ""), when(f.Time, f.Revision)),
		around("introduced by ", f.IntroducedBy, ""),
		around("via ", f.Via, ""),
		around("affects ", reach(f.Affected), ""),
		around("marked ", triage(f), ""),
	)
}

// cite returns "audit.log:40" or "snapshot.db, revision 412".
func cite(source finding.Source) string {
	text := source.File + around(":", number(source.Line), "")
	if source.Line == 0 {
		text += around(", revision ", number(source.Revision), "")
	}
	return text + onlyIf(source.Recovered, " (recovered)")
}

func citeAll(sources []finding.Source) string {
	texts := make([]string, len(sources))
	for i, source := range sources {
		texts[i] = cite(source)
	}
	return strings.Join(texts, "; ")
}

// reach returns "1 ReplicaSet, 3 Pods (2 running, 1 deleted)".
func reach(affected []finding.Affected) string {
	type stages struct{ all, running, scheduled, deleted int64 }
	var kinds []string
	tallies := map[string]*stages{}
	for _, a := range affected {
		t := tallies[a.Kind]
		if t == nil {
			t = new(stages)
			tallies[a.Kind], kinds = t, append(kinds, a.Kind)
		}
		t.all++
		switch {
		case a.Deleted:
			t.deleted++
		case a.Stage == finding.Running:
			t.running++
		case a.Stage == finding.Scheduled:
			t.scheduled++
		}
	}
	for i, kind := range kinds {
		t := tallies[kind]
		kinds[i] = count(t.all, kind) + around(" (", join(", ",
			around("", number(t.running), " running"),
			around("", number(t.scheduled), " scheduled"),
			around("", number(t.deleted), " deleted")), ")")
	}
	return strings.Join(kinds, ", ")
}

// fate returns how far an affected object got: "running, since deleted".
func fate(a finding.Affected) string { return string(a.Stage) + onlyIf(a.Deleted, ", since deleted") }

func triage(f *finding.Finding) string { return join(": ", f.Triage, f.TriageNote) }

// verdict sums a report up in a sentence. An empty list is not called clean:
// it means only that nothing showed in what could be read.
func verdict(r *report.Report) string {
	if len(r.Findings) == 0 {
		if r.Coverage.Incomplete() {
			return "No findings in what could be read, but the scan is incomplete: a loss may have gone unseen."
		}
		if slices.ContainsFunc(r.Coverage.Notes, func(n report.Note) bool { return n.Topic == "baseline" || n.Topic == "filtered" }) {
			return "No findings but those that the baseline or the filters left out."
		}
		return "No findings in " + count(r.Coverage.Objects, "object") + "."
	}
	severities, statuses := tally(r.Findings)
	var bySeverity, byStatus []string
	for _, severity := range finding.Severities {
		if n := severities[severity]; severity == finding.Info {
			bySeverity = append(bySeverity, around("", number(n), " info"))
		} else if n > 0 {
			bySeverity = append(bySeverity, count(n, string(severity)))
		}
	}
	for _, status := range finding.Statuses {
		byStatus = append(byStatus, around("", number(statuses[status]), " "+string(status)))
	}
	return count(len(r.Findings), "finding") + ": " + join(", ", bySeverity...) + "; " + join(", ", byStatus...) + "." +
		onlyIf(r.Coverage.Incomplete(), " The scan is incomplete, so there may be more.")
}

func tally(findings []finding.Finding) (map[finding.Severity]int, map[finding.Status]int) {
	severities, statuses := map[finding.Severity]int{}, map[finding.Status]int{}
	for i := range findings {
		severities[findings[i].Severity]++
		statuses[findings[i].Status]++
	}
	return severities, statuses
}
