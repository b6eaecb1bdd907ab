package parquet

import (
	"slices"
	"time"
	"unicode/utf8"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// In these rows the zero value of an optional column is written as null.

type findingRow struct {
	ID       string `parquet:"id"`
	Rule     string `parquet:"rule,dict"`
	Cause    string `parquet:"cause,optional,dict"`
	Severity string `parquet:"severity,dict"`
	Status   string `parquet:"status,dict"`
	Cluster  string `parquet:"cluster,optional,dict"`
	objectColumns
	Path    string   `parquet:"path"`
	Keys    []string `parquet:"keys,list"`
	Message string   `parquet:"message"`
	writeColumns
	IntroducedBy   string        `parquet:"introduced_by,optional"`
	Via            string        `parquet:"via,optional"`
	HealedTime     int64         `parquet:"healed_time,optional,timestamp(microsecond)"`
	HealedRevision int64         `parquet:"healed_revision,optional"`
	Affected       []affectedRow `parquet:"affected,list"`
	Sources        []sourceRow   `parquet:"sources,list"`
	Values         []string      `parquet:"values,optional,list"`
	Triage         string        `parquet:"triage,optional"`
	TriageNote     string        `parquet:"triage_note,optional"`
	ScanTime       int64         `parquet:"scan_time,optional,timestamp(microsecond)"`
}

type objectColumns struct {
	Group     string `parquet:"group,dict"`
	Kind      string `parquet:"kind,dict"`
	Namespace string `parquet:"namespace,dict"`
	Name      string `parquet:"name"`
	UID       string `parquet:"uid,optional"`
}

type writeColumns struct {
	Time        int64  `parquet:"time,optional,timestamp(microsecond)"`
	Revision    int64  `parquet:"revision,optional"`
	User        string `parquet:"user,optional,dict"`
	UserAgent   string `parquet:"user_agent,optional,dict"`
	AuditID     string `parquet:"audit_id,optional"`
	Attribution string `parquet:"attribution,optional,dict"`
}

type affectedRow struct {
	Kind    string `parquet:"kind,dict"`
	Name    string `parquet:"name"`
	Owner   string `parquet:"owner"`
	Stage   string `parquet:"stage,dict"`
	Deleted bool   `parquet:"deleted"`
}

type sourceRow struct {
	Role      string `parquet:"role,optional,dict"`
	File      string `parquet:"file,dict"`
	Line      int64  `parquet:"line,optional"`
	Revision  int64  `parquet:"revision,optional"`
	Recovered bool   `parquet:"recovered"`
}

func findingRows(o Options, findings []finding.Finding) []findingRow {
	return each(findings, func(f finding.Finding) findingRow {
		return findingRow{
			ID: f.ID, Rule: f.Rule, Cause: f.Cause, Severity: string(f.Severity), Status: string(f.Status),
			Cluster:       text(o.Cluster),
			objectColumns: objectOf(f.Object),
			Path:          text(f.Path), Keys: each(f.Keys, text), Message: text(f.Message),
			writeColumns: writeOf(f.Write),
			IntroducedBy: text(f.IntroducedBy), Via: text(f.Via),
			HealedTime: micros(f.HealedTime), HealedRevision: f.HealedRevision,
			Affected: each(f.Affected, affectedOf), Sources: each(f.Sources, sourceOf), Values: each(f.Values, text),
			Triage: text(f.Triage), TriageNote: text(f.TriageNote),
			ScanTime: micros(o.ScanTime),
		}
	})
}

func objectOf(o finding.Object) objectColumns {
	return objectColumns{text(o.Group), text(o.Kind), text(o.Namespace), text(o.Name), text(o.UID)}
}

func writeOf(w finding.Write) writeColumns {
	return writeColumns{micros(w.Time), w.Revision, text(w.User), text(w.UserAgent), text(w.AuditID), string(w.Attribution)}
}

func affectedOf(a finding.Affected) affectedRow {
	return affectedRow{text(a.Kind), text(a.Name), text(a.Owner), string(a.Stage), a.Deleted}
}

func sourceOf(s finding.Source) sourceRow {
	return sourceRow{s.Role, text(s.File), s.Line, s.Revision, s.Recovered}
}

// A coverageRow is the scan as a whole, one input or one note. The row for the
// scan is what puts a cluster with no findings on a dashboard.
type coverageRow struct {
	Cluster    string `parquet:"cluster,optional,dict"`
	ScanTime   int64  `parquet:"scan_time,optional,timestamp(microsecond)"`
	Part       string `parquet:"part,dict"`
	Incomplete *bool  `parquet:"incomplete"`
	Objects    *int64 `parquet:"objects"`
	Judged     *int64 `parquet:"judged"`

	File                  string `parquet:"file,optional"`
	Format                string `parquet:"format,optional,dict"`
	Bytes                 *int64 `parquet:"bytes"`
	Records               *int64 `parquet:"records"`
	Checksum              string `parquet:"checksum,optional,dict"`
	Revision              int64  `parquet:"revision,optional"`
	Compacted             int64  `parquet:"compacted,optional"`
	From                  int64  `parquet:"from,optional,timestamp(microsecond)"`
	To                    int64  `parquet:"to,optional,timestamp(microsecond)"`
	MetadataWrites        int64  `parquet:"metadata_writes,optional"`
	RequestWrites         int64  `parquet:"request_writes,optional"`
	RequestResponseWrites int64  `parquet:"request_response_writes,optional"`

	Topic string `parquet:"topic,optional,dict"`
	Text  string `parquet:"text,optional"`
	Count *int64 `parquet:"count"`
	Line  int64  `parquet:"line,optional"`
}

func coverageRows(o Options, c *report.Coverage) []coverageRow {
	rows := slices.Concat(
		[]coverageRow{{Part: "scan", Incomplete: new(c.Incomplete()), Objects: &c.Objects, Judged: &c.Judged}},
		each(c.Inputs, func(in report.Input) coverageRow {
			return coverageRow{
				Part: "input", File: text(in.File), Format: in.Format, Bytes: &in.Bytes, Records: &in.Records,
				Checksum: in.Checksum, Revision: in.Revision, Compacted: in.Compacted, From: micros(in.From), To: micros(in.To),
				MetadataWrites: in.MetadataWrites, RequestWrites: in.RequestWrites, RequestResponseWrites: in.RequestResponseWrites,
			}
		}),
		each(c.Notes, func(n report.Note) coverageRow {
			return coverageRow{
				Part: "note", Incomplete: &n.Incomplete, Topic: n.Topic, Text: text(n.Text), Count: &n.Count, File: text(n.File), Line: n.Line,
			}
		}),
	)
	for i := range rows {
		rows[i].Cluster, rows[i].ScanTime = text(o.Cluster), micros(o.ScanTime)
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

func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

// each converts a list, and returns nil for an empty one.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := slices.Grow([]To(nil), len(list))
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}
