package finding

import "slices"

// A Baseline is the findings of earlier scans, by ID.
type Baseline map[string][]Finding

// NewBaseline returns the baseline of some findings.
func NewBaseline(findings []Finding) Baseline {
	b := Baseline{}
	for _, f := range findings {
		b[f.ID] = append(b[f.ID], f)
	}
	return b
}

// Has reports whether a finding is nothing new: the same occurrence, and no worse.
// A scan without a cluster label may be of any cluster.
func (b Baseline) Has(f *Finding) bool {
	return slices.ContainsFunc(b[f.ID], func(old Finding) bool {
		return (old.Cluster == f.Cluster || old.Cluster == "" || f.Cluster == "") && old.Severity.AtLeast(f.Severity) && old.Occurrence().Covers(f)
	})
}
