package scanner

import (
	"github.com/lacuna-k8s/lacuna/scanner/index"
	"github.com/lacuna-k8s/lacuna/storage"
)

// blindSpots are those that show only when objects are walked.
type blindSpots struct {
	malformed, partial, ambiguous, releases, failed index.Occurrences
}

// noteFaults counts what the loader's trees have shown since it was reset for an object.
func (l *loader) noteFaults(object index.Object) {
	if l.decoder.Err != nil {
		l.blind.malformed.Add(object[0].Location)
	}
	if l.decoder.Partial && l.index.Resources[object[0].Resource].NoSchema.Count == 0 {
		l.blind.partial.Add(object[0].Location)
	}
}

// survive, when deferred, makes a bug that one object sets off cost that object alone. The scan is then incomplete.
func (l *loader) survive(object index.Object) {
	cause := recover()
	if storage.IsFault(cause) {
		panic(cause) // the evidence was cut short, which storage.Guard reports
	}
	if cause != nil {
		l.blind.failed.Add(object[0].Location)
	}
}

func (s *Scanner) collect(loaders []*loader) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, l := range loaders {
		s.blind.malformed.Merge(l.blind.malformed)
		s.blind.partial.Merge(l.blind.partial)
		s.blind.ambiguous.Merge(l.blind.ambiguous)
		s.blind.releases.Merge(l.blind.releases)
		s.blind.failed.Merge(l.blind.failed)
	}
}
