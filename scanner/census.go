package scanner

import (
	"context"
	"maps"
	"math"
	"time"

	"github.com/lacuna-k8s/lacuna/scanner/index"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// A census is what the index alone says about coverage.
type census struct {
	objects                             int64
	undefined, unseen, pending          index.Occurrences
	undefinedResources, unseenResources map[index.Resource]bool
	activity                            []report.Span
}

const activitySpans = 240

func (s *Scanner) census(ctx context.Context) (*census, error) {
	from, to := int64(math.MaxInt64), int64(0)
	for _, count := range s.index.Counts {
		if !count.From.IsZero() {
			from, to = min(from, count.From.UnixMicro()), max(to, count.To.UnixMicro())
		}
	}
	width := (to-from)/activitySpans + 1
	parts := make([]census, s.index.Workers)
	for i := range parts {
		parts[i] = census{undefinedResources: map[index.Resource]bool{}, unseenResources: map[index.Resource]bool{}}
		for j := int64(0); j < activitySpans && from <= to; j++ {
			parts[i].activity = append(parts[i].activity, report.Span{From: time.UnixMicro(from + j*width).UTC(), To: time.UnixMicro(from + (j+1)*width).UTC()})
		}
	}
	err := s.index.Each(ctx, nil, func(worker int, object index.Object) error {
		c := &parts[worker]
		s.count(c, object)
		for i := range object {
			if object[i].Flags&index.Accepted != 0 && c.activity != nil {
				c.activity[min(max(object[i].Received-from, 0)/width, activitySpans-1)].Writes++
			}
		}
		return nil
	})
	total := &parts[0]
	for _, c := range parts[1:] {
		total.objects += c.objects
		total.undefined.Merge(c.undefined)
		total.unseen.Merge(c.unseen)
		total.pending.Merge(c.pending)
		maps.Copy(total.undefinedResources, c.undefinedResources)
		maps.Copy(total.unseenResources, c.unseenResources)
		for i := range c.activity {
			total.activity[i].Writes += c.activity[i].Writes
		}
	}
	return total, err
}

func (s *Scanner) count(c *census, object index.Object) {
	first := &object[0]
	switch {
	case object.Any(index.Shows | index.Sends):
		c.objects++
		if definitions := s.definitions[first.Resource]; definitions != nil && definitions() == nil {
			c.undefined.Add(first.Location)
			c.undefinedResources[first.Resource] = true
		}
	case object.Any(index.Accepted) && !object.Any(index.Churn|index.Deleted|index.Stored):
		c.unseen.Add(first.Location)
		c.unseenResources[first.Resource] = true
	}
	if !object.Any(index.Pending) {
		return
	}
	// The stages of one request share the time at which it was received.
	completed := make(map[int64]bool, len(object))
	for i := range object {
		if object[i].Flags&index.Pending == 0 {
			completed[object[i].Received] = true
		}
	}
	for i := range object {
		if !completed[object[i].Received] {
			completed[object[i].Received] = true
			c.pending.Add(object[i].Location)
		}
	}
}
