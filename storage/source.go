package storage

import (
	"sync"

	"github.com/lacuna-k8s/lacuna/storage/record"
)

// A source is one input: a file, a member of an archive, or a server.
type source struct {
	index     uint32
	name      string
	argument  *argument
	database  bool
	compacted int64      // of a snapshot; set before its first record is visited
	promising bool       // a text whose head looks like evidence
	mapped    []byte     // nil if its records are in the spool
	segments  []*segment // of a text, in order

	mu      sync.Mutex
	input   record.Input
	notes   map[string]*note // by topic
	refusal error            // why it is not evidence, if that is known
}

type note struct {
	record.Note
	origin *origin // nil if it is about the whole input
}

// note adds n to the notes of its topic, which keep the earliest place.
func (s *source) note(n record.Note, at *origin) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n.Count = max(n.Count, 1)
	if old := s.notes[n.Topic]; old != nil {
		if at == nil || old.origin == nil || old.origin.number() <= at.number() {
			old.Count += n.Count
			return
		}
		n.Count += old.Count
	}
	if s.notes == nil {
		s.notes = map[string]*note{}
	}
	s.notes[n.Topic] = &note{n, at}
}

func (s *source) allNotes() []record.Note {
	s.mu.Lock()
	defer s.mu.Unlock()
	var notes []record.Note
	for _, n := range s.notes {
		placed := n.Note
		placed.Place.File = s.name
		if n.origin != nil {
			placed.Place.Line = s.line(*n.origin)
		}
		notes = append(notes, placed)
	}
	return notes
}

func (s *source) update(change func(*record.Input)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.input)
}

func (s *source) account() record.Input {
	s.mu.Lock()
	defer s.mu.Unlock()
	input := s.input
	for _, n := range s.notes {
		input.Whole = input.Whole && !n.Damage
	}
	return input
}
