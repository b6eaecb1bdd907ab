package triage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// version is the newest layout of the file: a header, then a mark a line.
const version = 1

type header struct {
	Version int `json:"lacuna_triage"`
}

func parse(text []byte) ([]mark, error) {
	var (
		head   header
		marks  []mark
		number int
	)
	for line := range bytes.Lines(text) {
		number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if head.Version == 0 {
			if json.Unmarshal(line, &head) != nil || head.Version < 1 {
				return nil, fmt.Errorf("line %d: not a lacuna triage file", number)
			}
			if head.Version > version {
				return nil, fmt.Errorf("version %d needs a newer lacuna; this one reads up to version %d", head.Version, version)
			}
			continue
		}
		m, err := parseMark(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		marks = append(marks, m)
	}
	return marks, nil
}

func parseMark(line []byte) (mark, error) {
	var m mark
	if err := json.Unmarshal(line, &m); err != nil {
		return m, fmt.Errorf("damaged mark: %w", err)
	}
	if m.ID == "" {
		return m, errors.New("the mark has no id")
	}
	if !slices.Contains([]Verdict{Acknowledged, FalseAlarm, Fixed}, m.Verdict) {
		return m, fmt.Errorf("triage is %q, not %s, %s or %s", m.Verdict, Acknowledged, FalseAlarm, Fixed)
	}
	return m, nil
}

func format(marks []mark) (*bytes.Buffer, error) {
	var text bytes.Buffer
	lines := json.NewEncoder(&text)
	lines.SetEscapeHTML(false)
	if err := lines.Encode(header{version}); err != nil {
		return nil, err
	}
	for i := range marks {
		if err := lines.Encode(&marks[i]); err != nil {
			return nil, err
		}
	}
	return &text, nil
}
