package scanner

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/internal/lab"
	"github.com/lacuna-k8s/lacuna/scanner/diff"
	"github.com/lacuna-k8s/lacuna/scanner/index"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// TestReplayAgreesWithResponses takes the responses out of each recorded log, and
// compares what replay makes of each write to an existing object with the response that was taken out.
func TestReplayAgreesWithResponses(t *testing.T) {
	for name, corpus := range map[string]struct {
		folder   string
		replayed float64 // the least share; an object made with generateName has no name in a log without responses
	}{"testdata": {"../testdata/corpus", 1}, "shared": {"../../shared/corpus", 0.88}} {
		t.Run(name, func(t *testing.T) {
			if _, err := os.Stat(corpus.folder); errors.Is(err, fs.ErrNotExist) && os.Getenv("CI") != "true" {
				t.Skip("there is no " + corpus.folder)
			}
			logs, _ := filepath.Glob(corpus.folder + "/*/audit.log.gz") // the pattern is sound
			var total agreement
			for _, log := range logs {
				total.measure(t, log)
			}
			t.Logf("%d writes, %d replayed, %d agree", total.writes, total.replayed, total.agreed)
			if total.writes == 0 || float64(total.replayed) < corpus.replayed*float64(total.writes) || float64(total.agreed) < 0.99*float64(total.replayed) {
				t.Errorf("at least %.0f%% must be replayed, and 99%% of those agree", 100*corpus.replayed)
			}
		})
	}
}

type agreement struct{ writes, replayed, agreed int }

func (a *agreement) measure(t *testing.T, log string) {
	var mutex sync.Mutex
	responses := map[string]string{}
	eachLoggedWrite(t, log, func(c *timeline.Change) {
		if c.Seen() && c.Outcome == decode.Stored && !c.Creates() && c.Request != nil {
			mutex.Lock()
			defer mutex.Unlock()
			responses[strings.Clone(c.AuditID)] = c.Object.String()
		}
	})
	a.writes += len(responses)
	eachLoggedWrite(t, withoutResponses(t, log), func(c *timeline.Change) {
		if responses[c.AuditID] == "" || c.Object == nil {
			return
		}
		var reader tree.Reader
		wrong := disagreements(c, reader.JSON(responses[c.AuditID]))
		mutex.Lock()
		defer mutex.Unlock()
		if a.replayed++; wrong == nil {
			a.agreed++
		} else {
			t.Logf("%s %s/%s, %s %s: %v", c.Kind, c.Namespace, c.Name, c.Verb, c.Subresource, wrong)
		}
	})
}

// serverMetadata is what the server alone writes.
var serverMetadata = []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields", "selfLink"}

// disagreements returns the paths at which a replay is wrong. A field that only the
// response has is the server's own, a default or the like, unless the request or the state before had it.
func disagreements(c *timeline.Change, response *tree.Node) (paths []string) {
	diff.Between(decode.ServedCRD(c.Object), decode.ServedCRD(response), c.Type, c.Subresource == "status", func(d diff.Difference) {
		if d.Path[0].Field == "metadata" && len(d.Path) > 1 && slices.Contains(serverMetadata, d.Path[1].Field) {
			return
		}
		known := d.Path.Find(c.Request) != nil || c.Verb == "patch" && c.Prior != nil && d.Path.Find(c.Prior.Object) != nil
		if d.Before == nil && (!known || d.After.Kind() == tree.Null) || d.After == nil && diff.Empty(d.Before, schema.Ignored, false) {
			return
		}
		paths = append(paths, fmt.Sprintf("%s is %.40s, not %.40s", d.Path, d.Before, d.After))
	})
	return paths
}

func eachLoggedWrite(t *testing.T, log string, visit func(*timeline.Change)) {
	t.Helper()
	s, err := Open(t.Context(), []string{log}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	loaders := s.newLoaders()
	err = s.index.Each(t.Context(), nil, func(worker int, object index.Object) error {
		loaders[worker].reset()
		for _, line := range loaders[worker].timelines(object) {
			for _, c := range line.Changes {
				visit(c)
			}
		}
		return nil
	})
	if err := errors.Join(err, s.Close()); err != nil {
		t.Fatal(err)
	}
}

func withoutResponses(t *testing.T, log string) string {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	file, err := os.Open(log)
	check(err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	check(err)
	text, err := io.ReadAll(unzipped)
	check(err)
	text, err = lab.LowerLevel(text, auditv1.LevelRequest)
	check(err)
	path := filepath.Join(t.TempDir(), "request.log")
	check(os.WriteFile(path, text, 0o600))
	return path
}
