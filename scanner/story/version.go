package story

import (
	"strconv"

	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/mask"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// Version returns an object in one state, as the API server would have served it.
func (t Teller) Version(line *timeline.Timeline, state timeline.State, content, managedFields bool) report.Version {
	version := report.Version{Object: objectOf(line), Write: writeOf(state.Change), Replayed: state.Replayed, Doubtful: state.Doubtful}
	if content {
		var revision *tree.Node // etcd leaves it out of the value, and a replay has only a stale one
		if state.Revision != 0 {
			revision = tree.NewString(strconv.FormatInt(state.Revision, 10))
		}
		version.Content = mask.Object(state.Change, managedFields, t.Reveal).With(revision, "metadata", "resourceVersion").AppendJSON(nil)
	}
	return version
}
