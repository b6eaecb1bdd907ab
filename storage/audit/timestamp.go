package audit

import (
	"strings"
	"time"

	"github.com/lacuna-k8s/lacuna/storage/record"
)

var localTime = record.Note{Topic: "local-time", Text: "times are in a format that cannot be read without guessing, and were left out; export them as ISO 8601"}

// timestamp respells the time of an export as RFC 3339. One with no zone is UTC.
func (r *Reader) timestamp(at Position, text string) string {
	if _, err := time.Parse(time.RFC3339, text); err == nil || text == "" {
		return text
	}
	text = strings.TrimSuffix(strings.Replace(text, " ", "T", 1), " UTC")
	for _, zone := range [...]string{"", "Z07:00", "Z0700", "Z07"} {
		if t, err := time.Parse("2006-01-02T15:04:05"+zone, text); err == nil {
			return t.UTC().Format(time.RFC3339Nano)
		}
	}
	r.sink.Note(localTime, at)
	return ""
}
