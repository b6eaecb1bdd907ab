package timeline

import (
	"fmt"
	"testing"
	"time"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/tree"
)

func TestAt(t *testing.T) {
	second := func(n int64) time.Time { return time.Unix(1_800_000_000+n, 0) }
	// The write of revision n is at second n, and the log dates the revisions 10, 20, 25 and 40.
	write := func(verb string, revision int64, outcome decode.Outcome) *Change {
		c := new(Change)
		c.Verb, c.Code, c.Outcome, c.Received, c.Time = verb, 200, outcome, second(revision), second(revision)
		if outcome == decode.Stored {
			c.Revision, c.Object = revision, new(tree.Reader).JSON(`{"metadata":{}}`)
		}
		return c
	}
	var marks []Mark
	for _, revision := range []int64{10, 20, 25, 40} {
		marks = append(marks, Mark{revision, second(revision).UnixMicro()})
	}
	clock := NewClock(marks, marks, nil)
	created, patched, deleted := write("create", 10, decode.Stored), write("patch", 20, decode.Stored), write("delete", 30, decode.Deleted)
	patched.Prior, deleted.Prior = created, patched
	whole := &Timeline{Changes: []*Change{created, write("patch", 15, decode.Refused), patched, deleted}, Deleted: true}

	compacted := new(Change)
	compacted.Created, compacted.Version, compacted.Revision, compacted.Gap, compacted.Object = 10, 2, 20, true, created.Object
	latest := &Timeline{Changes: []*Change{compacted}}

	for _, c := range []struct {
		line *Timeline
		at   Moment
		want string
	}{
		{whole, Moment{Revision: 9}, "absent"},
		{whole, Moment{Revision: 10}, "10"},
		{whole, Moment{Revision: 19}, "10"},
		{whole, Moment{Revision: 20}, "20"},
		{whole, Moment{Revision: 25}, "20"},
		{whole, Moment{Revision: 35}, "20 in doubt"}, // a logged deletion has no revision
		{whole, Moment{Revision: 40}, "absent"},
		{whole, Moment{Time: second(9)}, "absent"},
		{whole, Moment{Time: second(16)}, "10"},
		{whole, Moment{Time: second(29)}, "20"},
		{whole, Moment{Time: second(30)}, "absent"},
		{whole, Moment{}, "absent"},
		{latest, Moment{Revision: 9}, "absent"},
		{latest, Moment{Revision: 15}, "unseen"},
		{latest, Moment{Revision: 20}, "20"},
		{latest, Moment{}, "20"},
	} {
		var got string
		switch state := c.line.At(c.at, clock); {
		case !state.Exists:
			got = "absent"
		case state.Change == nil:
			got = "unseen"
		case state.Doubtful:
			got = fmt.Sprint(state.Revision, " in doubt")
		default:
			got = fmt.Sprint(state.Revision)
		}
		if got != c.want {
			t.Errorf("at %v, with %d changes: got %s, want %s", c.at, len(c.line.Changes), got, c.want)
		}
	}
}
