package parquet

import (
	"slices"
	"time"
	"unicode/utf8"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// A column that can be null is a pointer. The library's "optional" tag on a plain
// value is shorter, but v0.32.1 writes some runs of such nulls as zeros.

type findingRow struct {
	ID       string  `parquet:"id"`
	Rule     string  `parquet:"rule,dict"`
	Cause    *string `parquet:"cause,dict"`
	Severity string  `parquet:"severity,dict"`
	Status   string  `parquet:"status,dict"`
	Cluster  *string `parquet:"cluster,dict"`
	objectColumns
	Path    string   `parquet:"path"`
	Keys    []string `parquet:"keys,list"`
	Message string   `parquet:"message"`
	writeColumns
	IntroducedBy   *string       `parquet:"introduced_by"`
	Via            *string       `parquet:"via"`
	HealedTime     *time.Time    `parquet:"healed_time,timestamp(microsecond)"`
	HealedRevision *int64        `parquet:"healed_revision"`
	Affected       []affectedRow `parquet:"affected,list"`
	Sources        []sourceRow   `parquet:"sources,list"`
	Values         []string      `parquet:"values,optional,list"`
	Triage         *string       `parquet:"triage"`
	TriageNote     *string       `parquet:"triage_note"`
	ScanTime       *time.Time    `parquet:"scan_time,timestamp(microsecond)"`
}

type objectColumns struct {
	Group     string  `parquet:"group,dict"`
	Kind      string  `parquet:"kind,dict"`
	Namespace string  `parquet:"namespace,dict"`
	Name      string  `parquet:"name"`
	UID       *string `parquet:"uid"`
}

type writeColumns struct {
	Time        *time.Time `parquet:"time,timestamp(microsecond)"`
	Revision    *int64     `parquet:"revision"`
	User        *string    `parquet:"user,dict"`
	UserAgent   *string    `parquet:"user_agent,dict"`
	AuditID     *string    `parquet:"audit_id"`
	Attribution *string    `parquet:"attribution,dict"`
}

type affectedRow struct {
	Kind    string `parquet:"kind,dict"`
	Name    string `parquet:"name"`
	Owner   string `parquet:"owner"`
	Stage   string `parquet:"stage,dict"`
	Deleted bool   `parquet:"deleted"`
}

type sourceRow struct {
	Role      *string `parquet:"role,dict"`
	File      string  `parquet:"file,dict"`
	Line      *int64  `parquet:"line"`
	Revision  *int64  `parquet:"revision"`
	Recovered bool    `parquet:"recovered"`
}

func findingRows(o Options, findings []finding.Finding) []findingRow {
	return each(findings, func(f finding.Finding) findingRow {
		return findingRow{
			ID: f.ID, Rule: f.Rule, Cause: known(f.Cause), Severity: string(f.Severity), Status: string(f.Status),
			Cluster:       known(text(o.Cluster)),
			objectColumns: objectOf(f.Object),
			Path:          text(f.Path), Keys: each(f.Keys, text), Message: text(f.Message),
			writeColumns: writeOf(f.Write),
			IntroducedBy: known(text(f.IntroducedBy)), Via: known(text(f.Via)),
			HealedTime: knownTime(f.HealedTime), HealedRevision: known(f.HealedRevision),
			Affected: each(f.Affected, affectedOf), Sources: each(f.Sources, sourceOf), Values: each(f.Values, text),
			Triage: known(text(f.Triage)), TriageNote: known(text(f.TriageNote)),
			ScanTime: knownTime(o.ScanTime),
		}
	})
}

func objectOf(o finding.Object) objectColumns {
	return objectColumns{text(o.Group), text(o.Kind), text(o.Namespace), text(o.Name), known(text(o.UID))}
}

func writeOf(w finding.Write) writeColumns {
	return writeColumns{
		knownTime(w.Time), known(w.Revision), known(text(w.User)), known(text(w.UserAgent)), known(text(w.AuditID)), known(string(w.Attribution)),
	}
}

func affectedOf(a finding.Affected) affectedRow {
	return affectedRow{text(a.Kind), text(a.Name), text(a.Owner), string(a.Stage), a.Deleted}
}

func sourceOf(s finding.Source) sourceRow {
	return sourceRow{known(s.Role), text(s.File), known(s.Line), known(s.Revision), s.Recovered}
}

// A coverageRow is the scan as a whole, one input or one note. The row for the
// scan is what puts a cluster with no findings on a dashboard.
type coverageRow struct {
	Cluster    *string    `parquet:"cluster,dict"`
	ScanTime   *time.Time `parquet:"scan_time,timestamp(microsecond)"`
	Part       string     `parquet:"part,dict"`
	Incomplete *bool      `parquet:"incomplete"`
	Objects    *int64     `parquet:"objects"`
	Judged     *int64     `parquet:"judged"`

	File                  *string    `parquet:"file"`
	Format                *string    `parquet:"format,dict"`
	Bytes                 *int64     `parquet:"bytes"`
	Records               *int64     `parquet:"records"`
	Checksum              *string    `parquet:"checksum,dict"`
	Revision              *int64     `parquet:"revision"`
	Compacted             *int64     `parquet:"compacted"`
	From                  *time.Time `parquet:"from,timestamp(microsecond)"`
	To                    *time.Time `parquet:"to,timestamp(microsecond)"`
	MetadataWrites        *int64     `parquet:"metadata_writes"`
	RequestWrites         *int64     `parquet:"request_writes"`
	RequestResponseWrites *int64     `parquet:"request_response_writes"`

	Topic *string `parquet:"topic,dict"`
	Text  *string `parquet:"text"`
	Count *int64  `parquet:"count"`
	Line  *int64  `parquet:"line"`
}

func coverageRows(o Options, c *report.Coverage) []coverageRow {
	rows := slices.Concat(
		[]coverageRow{{Part: "scan", Incomplete: new(c.Incomplete()), Objects: &c.Objects, Judged: &c.Judged}},
		each(c.Inputs, func(in report.Input) coverageRow {
			return coverageRow{
				Part: "input", File: known(text(in.File)), Format: known(in.Format), Bytes: &in.Bytes, Records: &in.Records,
				Checksum: known(in.Checksum), Revision: known(in.Revision), Compacted: known(in.Compacted), From: knownTime(in.From), To: knownTime(in.To),
				MetadataWrites: known(in.MetadataWrites), RequestWrites: known(in.RequestWrites), RequestResponseWrites: known(in.RequestResponseWrites),
			}
		}),
		each(c.Notes, func(n report.Note) coverageRow {
			return coverageRow{
				Part: "note", Incomplete: &n.Incomplete, Topic: known(n.Topic), Text: known(text(n.Text)), Count: &n.Count, File: known(text(n.File)), Line: known(n.Line),
			}
		}),
	)
	for i := range rows {
		rows[i].Cluster, rows[i].ScanTime = known(text(o.Cluster)), knownTime(o.ScanTime)
	}
	return rows
}

// text replaces each invalid byte as JSON does. One such byte would make DuckDB
// refuse the whole data set.
func text(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return string([]rune(s))
}

// known returns nil for a zero value, which in a record means unknown.
func known[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return new(value)
}

func knownTime(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t)
}

// each converts a list, and returns nil for an empty one.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := slices.Grow([]To(nil), len(list))
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}
