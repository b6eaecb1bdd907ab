package scanner

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/lacuna-k8s/lacuna/scanner/report"
)

func TestReplayIsInOrderAcrossObjects(t *testing.T) {
	const folder = "../testdata/corpus/seeds-1.18/"
	log, history, compacted := folder+"audit.log.gz", folder+"history.db.gz", folder+"compacted.db.gz"
	requests := withoutResponses(t, log)
	for _, files := range [][]string{{log}, {history}, {requests}, {compacted, log}, {compacted, requests}, {history, requests}} {
		s, err := Open(t.Context(), files, Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		var out bytes.Buffer
		err = s.Replay(t.Context(), ChangeQuery{Routine: true}, &out, func(c *report.Change) ([]byte, error) {
			text, err := json.Marshal(c)
			return append(text, '\n'), err
		})
		if lines := strings.Count(out.String(), "\n"); err != nil || lines < 500 {
			t.Fatalf("%v: %d changes, %v", files, lines, err)
		}
		var revision int64
		var latest time.Time
		for line := range bytes.Lines(out.Bytes()) {
			var c report.Change
			if err := json.Unmarshal(line, &c); err != nil {
				t.Fatal(err)
			}
			// Requests overlap, so times are in order only roughly.
			if c.Outcome == "stored" && c.Revision != 0 && c.Revision < revision || c.AuditID != "" && latest.Sub(c.Time) > time.Second {
				t.Fatalf("%v: after revision %d and %s comes %s", files, revision, latest, line)
			}
			if revision = max(revision, c.Revision); c.AuditID != "" && c.Time.After(latest) {
				latest = c.Time
			}
		}
	}
}
