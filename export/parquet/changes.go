package parquet

import (
	"strings"
	"sync"

	"github.com/lacuna-k8s/lacuna/scanner/report"
)

type changeRow struct {
	writeColumns
	Cluster     *string `parquet:"cluster,dict"`
	Verb        *string `parquet:"verb,dict"`
	Subresource *string `parquet:"subresource,dict"`
	Manager     *string `parquet:"manager,dict"`
	objectColumns
	Outcome      string      `parquet:"outcome,dict"`
	Gap          bool        `parquet:"gap"`
	Replayed     bool        `parquet:"replayed"`
	PathsAdded   []string    `parquet:"paths_added,list"`
	PathsRemoved []string    `parquet:"paths_removed,list"`
	PathsChanged []string    `parquet:"paths_changed,list"`
	KeysAdded    []string    `parquet:"keys_added,list"`
	KeysRemoved  []string    `parquet:"keys_removed,list"`
	KeysChanged  []string    `parquet:"keys_changed,list"`
	Findings     []string    `parquet:"findings,list"`
	Sources      []sourceRow `parquet:"sources,list"`
}

// Changes streams changes.parquet, holding one row group in memory. It must end
// with Commit or Abort.
type Changes struct {
	cluster *string

	mu    sync.Mutex
	table *table[changeRow]
	err   error // the first, after which the file would lack rows
}

// NewChanges starts changes.parquet.
func NewChanges(o Options) (*Changes, error) {
	t, err := create[changeRow](o, changesFile)
	if err != nil {
		return nil, err
	}
	return &Changes{cluster: known(text(o.Cluster)), table: t}, nil
}

// Write adds a row for each change. It is safe for concurrent use, keeps nothing
// of the batch, and reads no values.
func (c *Changes) Write(batch []report.Change) error {
	rows := make([]changeRow, len(batch))
	for i := range batch {
		rows[i].fill(&batch[i], c.cluster)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = c.table.add(rows)
	}
	return c.err
}

// Commit puts the file in place, unless a Write has failed.
func (c *Changes) Commit() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.table.discard()
	if c.err != nil {
		return c.err
	}
	if err := c.table.finish(nil); err != nil {
		return err
	}
	return c.table.publish()
}

// Abort drops what was written. After Commit it does nothing, so it can be deferred.
func (c *Changes) Abort() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.table.discard()
}

func (row *changeRow) fill(c *report.Change, cluster *string) {
	*row = changeRow{
		writeColumns: writeOf(c.Write), Cluster: cluster,
		Verb: known(text(c.Verb)), Subresource: known(text(c.Subresource)), Manager: known(text(c.Manager)),
		objectColumns: objectOf(c.Object), Outcome: c.Outcome, Gap: c.Gap, Replayed: c.Replayed,
		Findings: c.Findings, Sources: each(c.Sources, sourceOf),
	}
	for _, edit := range c.Edits {
		path := text(edit.Path)
		paths, keys := &row.PathsChanged, &row.KeysChanged
		key, whole := innermostKey(path)
		switch edit.Op {
		case report.Added:
			if paths = &row.PathsAdded; whole {
				keys = &row.KeysAdded
			}
		case report.Removed:
			if paths = &row.PathsRemoved; whole {
				keys = &row.KeysRemoved
			}
		}
		*paths = append(*paths, path)
		// The edits of one entry come together, so this names each entry once.
		if key != "" && (len(*keys) == 0 || (*keys)[len(*keys)-1] != key || whole) {
			*keys = append(*keys, key)
		}
	}
}

// innermostKey returns the last selector of a path, such as name=DB_HOST, and
// whether the path ends there and so means the whole entry.
func innermostKey(path string) (key string, whole bool) {
	start, depth := 0, 0
	for i := range len(path) {
		switch path[i] {
		case '[':
			if depth++; depth == 1 {
				start = i + 1
			}
		case ']':
			if depth--; depth == 0 && strings.Contains(path[start:i], "=") {
				key, whole = path[start:i], i == len(path)-1
			}
		}
	}
	return key, whole
}
