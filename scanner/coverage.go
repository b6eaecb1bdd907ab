package scanner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/decode/crypt"
	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/index"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// Coverage waits for the checksums, and says what was read and what could not be seen.
func (s *Scanner) Coverage(ctx context.Context) (coverage report.Coverage, err error) {
	census, err := s.census(ctx)
	if err != nil {
		return coverage, err
	}
	inputs, notes, err := s.index.Finish(ctx)
	if err != nil {
		return coverage, err
	}
	coverage.Objects, coverage.Activity, coverage.Inputs = census.objects, census.activity, []report.Input{}
	for i, input := range inputs {
		if count := s.index.Counts[i]; input.Form != 0 {
			coverage.Inputs = append(coverage.Inputs, report.Input{
				File: input.Name, Format: input.Format, Bytes: input.Bytes, Records: count.Records,
				Checksum: string(input.Checksum), Revision: input.Revision, Compacted: input.Compacted, From: count.From, To: count.To,
				MetadataWrites: count.Writes[0], RequestWrites: count.Writes[1], RequestResponseWrites: count.Writes[2],
			})
		}
	}
	slices.SortFunc(coverage.Inputs, func(a, b report.Input) int { return strings.Compare(a.File, b.File) })
	coverage.Notes = []report.Note{}
	for _, n := range notes {
		coverage.Notes = append(coverage.Notes, report.Note{Topic: n.Topic, Text: n.Text, Count: n.Count, File: n.Place.File, Line: n.Place.Line, Incomplete: n.Damage})
	}
	coverage.Notes = slices.Concat(coverage.Notes, s.failureNotes(), s.limitNotes(census))
	if census.objects == 0 {
		coverage.Notes = append(coverage.Notes, report.Note{Topic: "no-objects", Incomplete: true,
			Text: "The evidence shows the content of no object, so nothing could be checked; add a snapshot, or a log at level Request or RequestResponse."})
	}
	return coverage, nil
}

// note fills a format, whose first verb is for the count, and adds the first place.
func (s *Scanner) note(topic string, o index.Occurrences, incomplete bool, format string, words ...string) []report.Note {
	if o.Count == 0 {
		return nil
	}
	n := report.Note{Topic: topic, Count: o.Count, Incomplete: incomplete, Text: fmt.Sprintf(format, o.Count)}
	if len(words) > 0 {
		n.Text = strings.Replace(n.Text, "{}", finding.Some(slices.Compact(slices.Sorted(slices.Values(words))), 5), 1)
	}
	for _, at := range o.First {
		if place := s.index.Place(at); n.File == "" || place.File < n.File {
			n.File, n.Line = place.File, place.Line
		}
	}
	return []report.Note{n}
}

// failureNotes tells of the records that could not be decoded.
func (s *Scanner) failureNotes() (notes []report.Note) {
	type class struct {
		topic, format string
		incomplete    bool
	}
	counts, resources := map[class]*index.Occurrences{}, map[class][]string{}
	for failure, occurrences := range s.index.Failures {
		// Nearly every cluster encrypts its Secrets, and the rules can do without them.
		c := class{"undecodable", "Stored values that could not be decoded, because of " + failure.Err.Error() + " ({}): %d.", true}
		switch secrets := failure.Resource == "secrets"; {
		case errors.Is(failure.Err, decode.ErrTornEvent):
			c = class{"torn-event", "Audit events that are cut short or malformed, and were skipped: %d.", true}
		case errors.Is(failure.Err, decode.ErrEncoding):
			c.format = "Stored values that are not protobuf, JSON or CBOR ({}): %d."
		case errors.Is(failure.Err, crypt.ErrNoKey):
			c = class{"encrypted", "Encrypted values that stayed closed ({}): %d; --encryption-config with their keys opens them.", !secrets}
		case errors.Is(failure.Err, crypt.ErrKMS):
			c = class{"encrypted", "Values encrypted with a KMS, which cannot be opened offline ({}): %d.", !secrets}
		case errors.Is(failure.Err, crypt.ErrWrongKey):
			c = class{"encrypted", "Encrypted values that the key of that name in --encryption-config does not open ({}): %d.", true}
		}
		if c.topic == "encrypted" && !c.incomplete {
			c.format += " Helm releases kept in them are not seen."
		}
		if counts[c] == nil {
			counts[c] = new(index.Occurrences)
		}
		counts[c].Merge(*occurrences)
		resources[c] = append(resources[c], failure.Resource)
	}
	for _, c := range slices.SortedFunc(maps.Keys(counts), func(a, b class) int { return cmp.Compare(a.format, b.format) }) {
		notes = append(notes, s.note(c.topic, *counts[c], c.incomplete, c.format, resources[c]...)...)
	}
	return notes
}

// limitNotes tells of what was decoded, and still could not be judged in full.
func (s *Scanner) limitNotes(c *census) []report.Note {
	var noSchema index.Occurrences
	var unknown, undefined, bodiless []string
	for resource, count := range s.index.Resources {
		if noSchema.Merge(count.NoSchema); count.NoSchema.Count > 0 {
			unknown = append(unknown, count.Resource)
		}
		if c.undefinedResources[resource] {
			undefined = append(undefined, count.Resource+"."+count.Group)
		}
		if c.unseenResources[resource] {
			bodiless = append(bodiless, count.Resource)
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Concat(
		s.note("undecodable", s.blind.malformed, true, "Objects with a malformed part, which was read as empty: %d."),
		s.note("internal-error", s.blind.failed, true, "Objects that could not be judged because of a bug in lacuna; please report it: %d."),
		s.note("helm-release", s.blind.releases, false, "Helm releases whose manifests could not all be read: %d."),
		s.note("no-schema", noSchema, false, "Objects of a version or kind with no known schema, of which only the metadata was checked ({}): %d.", unknown...),
		s.note("unknown-fields", s.blind.partial, false, "Objects with fields of an older or newer Kubernetes, which were passed over: %d."),
		s.note("no-crd", c.undefined, false, "Custom resources whose CRD is not in the evidence, so their list keys are unknown ({}): %d.", undefined...),
		s.note("no-content", c.unseen, false, "Objects that were written but whose content the log does not hold ({}): %d.", bodiless...),
		s.note("truncated", s.index.Truncated, false, "Writes whose bodies were left out of the log for their size: %d."),
		s.note("undated", s.index.Undated, false, "Logged writes whose times are missing or not in RFC 3339, so their findings have none: %d."),
		s.note("no-outcome", c.pending, false, "Patches whose outcome was never logged, as happens to a server-side apply in YAML or CBOR before 1.37: %d."),
		s.note("patch-type", s.blind.ambiguous, false, "Patches that could be strategic or merge, with no response to tell, and were taken as strategic: %d."),
	)
}
