package scanner

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/tree"
	"github.com/lacuna-k8s/lacuna/scanner/index"
	"github.com/lacuna-k8s/lacuna/scanner/timeline"
)

// readReleases has each Helm release nominate the objects that it declares.
func (s *Scanner) readReleases(ctx context.Context) error {
	releases := map[index.Key][]timeline.Declaration{}
	loaders := s.newLoaders()
	err := s.index.Parallel(ctx, len(s.index.Releases), func(worker, i int) error {
		l := loaders[worker]
		holder := s.index.Lookup(s.index.Releases[i])
		defer l.survive(holder)
		l.reset()
		for _, t := range l.timelines(holder) {
			rollout := l.rollout(t)
			if rollout == nil {
				continue
			}
			for _, text := range rollout.Objects {
				if key, ok := s.keyOfManifest(l.decoder.Later(text), rollout.Namespace); ok {
					s.mutex.Lock()
					releases[key] = append(releases[key], timeline.Declaration{Rollout: rollout, JSON: text})
					s.mutex.Unlock()
				}
			}
		}
		return nil
	})
	for key, declarations := range releases {
		slices.SortStableFunc(declarations, func(a, b timeline.Declaration) int {
			return cmp.Or(cmp.Compare(a.Start.Revision, b.Start.Revision), a.Start.Time.Compare(b.Start.Time), cmp.Compare(a.Version, b.Version), cmp.Compare(a.Name, b.Name))
		})
		// Of two manifests for one object in one release, Helm applies both, so neither is the truth.
		releases[key] = slices.DeleteFunc(slices.Clone(declarations), func(d timeline.Declaration) bool {
			return slices.ContainsFunc(declarations, func(other timeline.Declaration) bool { return other.Rollout == d.Rollout && other.JSON != d.JSON })
		})
	}
	s.releases = releases
	s.collect(loaders)
	return err
}

// rollout reads the timeline of the Secret that holds one revision of a release.
func (l *loader) rollout(t *timeline.Timeline) *timeline.Rollout {
	if t.Last == nil {
		return nil
	}
	release, err := decode.ReadRelease(t.Last.Object)
	if err != nil || release.Unreadable > 0 {
		l.blind.releases.Add(t.Last.Witness.Location)
	}
	if err != nil {
		return nil
	}
	r := &timeline.Rollout{Release: release, Start: timeline.Moment{Revision: t.Last.Created, Time: release.Started}, Witness: t.Last.Witness, Revision: t.Last.Revision}
	if first := t.Changes[0]; first.Creates() && first.Logged() {
		r.Start, r.User = timeline.Moment{Revision: cmp.Or(first.Revision, t.Last.Created), Time: first.Received}, strings.Clone(first.User)
	}
	for _, c := range t.Changes {
		if status := c.Object.At("metadata", "labels", "status").Text(); status != "" && !strings.HasPrefix(status, "pending") {
			if r.Succeeded, r.Failed = status == "deployed" || status == "superseded", status == "failed"; status == "deployed" || r.Failed {
				r.End = c.Moment()
			}
			break
		}
	}
	return r
}

// keyOfManifest finds the object that a manifest declares. Only the server knows whether its kind has namespaces.
func (s *Scanner) keyOfManifest(manifest *tree.Node, namespace string) (index.Key, bool) {
	metadata := manifest.Get("metadata")
	ref := s.refOfKind(manifest.Get("apiVersion").Text(), manifest.Get("kind").Text(), "", metadata.Get("name").Text())
	for _, ref.Namespace = range []string{cmp.Or(metadata.Get("namespace").Text(), namespace), ""} {
		if key := index.KeyOf(ref); s.index.Lookup(key) != nil {
			return key, true
		}
	}
	return 0, false
}

// refOfKind is decode.RefOfKind, with irregular plurals taken from the evidence.
func (s *Scanner) refOfKind(apiVersion, kind, namespace, name string) decode.Ref {
	ref := decode.RefOfKind(apiVersion, kind, namespace, name)
	if s.index.Resources[index.ResourceOf(ref)] == nil {
		for _, count := range s.index.Resources {
			if count.Group == ref.Group && count.Kind == kind {
				ref.Resource = count.Resource
			}
		}
	}
	return ref
}
