package scanner

import (
	"cmp"
	"container/heap"
	"context"
	"io"
	"slices"
	"time"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/scanner/index"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// A position orders the changes of all objects. A write without a revision takes the newest one known at its time.
type position struct{ revision, time int64 }

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.revision, other.revision), cmp.Compare(p.time, other.time))
}

// clocks each know some of the revisions' times.
type clocks []*timeline.Clock

func (all clocks) positionOf(revision, received int64) position {
	if revision != 0 {
		return position{revision, 0}
	}
	for _, clock := range all {
		revision = max(revision, clock.RevisionAt(time.UnixMicro(received)))
	}
	return position{revision, received}
}

// replayClocks adds to the index's clock the revisions that only a join can date.
func (s *Scanner) replayClocks(ctx context.Context, q *ChangeQuery, m *matcher) (clocks, error) {
	indexed := s.clock() // before the workers need it, since it uses them itself
	if !s.joins {
		return clocks{indexed}, nil
	}
	loaders := s.newLoaders()
	marks := make([][]timeline.Mark, len(loaders))
	err := s.index.Each(ctx, nil, func(worker int, object index.Object) error {
		l := loaders[worker]
		if object[0].Revision != 0 || !object.Any(index.Stored) || !q.wants(m, object) || !l.named(object, m) {
			return nil
		}
		l.reset()
		for _, t := range l.timelines(object) {
			for _, c := range t.Changes {
				if c.Logged() && c.Revision != 0 {
					marks[worker] = append(marks[worker], timeline.Mark{Revision: c.Revision, Time: c.Time.UnixMicro()})
				}
			}
		}
		return nil
	})
	return clocks{indexed, timeline.NewClock(nil, slices.Concat(marks...), nil)}, err
}

// A run is the rendered changes of one object that are yet to be written.
type run []rendered

type rendered struct {
	position
	text []byte
}

// Replay writes every change in order, as render makes it. Objects are loaded
// in the order of their first change, so output starts early, and memory holds
// only the objects that are alive at that point.
func (s *Scanner) Replay(ctx context.Context, q ChangeQuery, w io.Writer, render func(*report.Change) ([]byte, error)) error {
	const batchSize = 512
	m, err := s.compile(q.Filter)
	if err != nil {
		return err
	}
	type waiting struct {
		position
		object index.Object
	}
	loaders := s.newLoaders()
	queues := make([][]waiting, len(loaders))
	clocks, err := s.replayClocks(ctx, &q, m)
	if err != nil {
		return err
	}
	err = s.index.Each(ctx, nil, func(worker int, object index.Object) error {
		if q.wants(m, object) {
			first := clocks.positionOf(object[0].Revision, object[0].Received)
			if i := slices.IndexFunc(object, func(e index.Entry) bool { return e.Revision != 0 }); i > 0 && object[i].Revision <= first.revision {
				first = position{object[i].Revision, 0}
			}
			queues[worker] = append(queues[worker], waiting{first, object})
		}
		return nil
	})
	queue := slices.Concat(queues...)
	slices.SortFunc(queue, func(a, b waiting) int { return a.compare(b.position) })
	var alive runs
	for len(queue) > 0 && err == nil {
		batch := make([]run, min(batchSize, len(queue)))
		err = s.index.Parallel(ctx, len(batch), func(worker, i int) (err error) {
			at := queue[i].position
			loaders[worker].changesOf(queue[i].object, &q, m, func(c *timeline.Change, told *report.Change) {
				// A write without a revision comes no earlier than the change before it.
				if next := clocks.positionOf(c.Revision, c.Received.UnixMicro()); next.compare(at) > 0 || c.Revision != 0 && c.Outcome <= decode.Deleted {
					at = next
				}
				text, failure := render(told)
				batch[i], err = append(batch[i], rendered{at, text}), cmp.Or(err, failure)
			})
			slices.SortStableFunc(batch[i], func(a, b rendered) int { return a.compare(b.position) })
			return err
		})
		queue = queue[len(batch):]
		for _, r := range batch {
			if r != nil {
				heap.Push(&alive, r)
			}
		}
		for err == nil && len(alive) > 0 && (len(queue) == 0 || alive[0][0].compare(queue[0].position) < 0) {
			_, err = w.Write(alive.next())
		}
	}
	s.collect(loaders)
	return err
}

// runs is a heap, with the run whose next change is the earliest on top.
type runs []run

func (h runs) Len() int      { return len(h) }
func (h runs) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h runs) Less(i, j int) bool {
	order := h[i][0].compare(h[j][0].position)
	return order < 0 || order == 0 && string(h[i][0].text) < string(h[j][0].text)
}
func (h *runs) Push(r any) { *h = append(*h, r.(run)) }
func (h *runs) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

func (h *runs) next() []byte {
	top := &(*h)[0]
	text := (*top)[0].text
	if len(*top) == 1 {
		heap.Pop(h)
	} else {
		(*top)[0].text, *top = nil, (*top)[1:]
		heap.Fix(h, 0)
	}
	return text
}
