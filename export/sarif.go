package export

import (
	"cmp"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

var sarifLevels = map[finding.Severity]string{
	finding.Error:   sarif.LevelError,
	finding.Warning: sarif.LevelWarning,
	finding.Info:    sarif.LevelNote,
}

// SARIF writes a report as a SARIF 2.1.0 log. A result's fingerprint is the
// finding's ID, and the blind spots of the scan are notifications.
func SARIF(w io.Writer, r *report.Report, toolVersion string) error {
	driver := &sarif.ToolComponent{Name: new("lacuna"), Version: &toolVersion}
	for _, rule := range r.Rules {
		driver.Rules = append(driver.Rules, &sarif.ReportingDescriptor{
			ID:               &rule.Name,
			ShortDescription: &sarif.MultiformatMessageString{Text: &rule.Summary},
			FullDescription:  &sarif.MultiformatMessageString{Text: &rule.Summary},
			Help:             &sarif.MultiformatMessageString{Text: &rule.Doc, Markdown: &rule.Doc},
		})
	}
	invocation := &sarif.Invocation{ExecutionSuccessful: new(!r.Coverage.Incomplete())}
	for _, note := range r.Coverage.Notes {
		level := sarif.LevelNote
		if note.Incomplete {
			level = sarif.LevelError
		}
		invocation.ToolExecutionNotifications = append(invocation.ToolExecutionNotifications,
			&sarif.Notification{Level: level, Message: sarifMessage(noteText(note))})
	}
	run := &sarif.Run{
		Tool:        &sarif.Tool{Driver: driver},
		Invocations: []*sarif.Invocation{invocation},
		Results:     make([]*sarif.Result, len(r.Findings)),
	}
	if r.Cluster != "" {
		// The category keeps one cluster's upload from closing another's alerts.
		run.AutomationDetails = &sarif.RunAutomationDetails{ID: new("lacuna/" + url.PathEscape(r.Cluster) + "/")}
	}
	for i := range r.Findings {
		run.Results[i] = sarifResult(r, &r.Findings[i])
	}
	// The library's types would write every unset index as 0, which SARIF reads as a reference.
	return writeJSON(w, json.JoinOptions(indented, json.OmitZeroStructFields(true)), sarif.NewReport().AddRun(run))
}

func sarifResult(r *report.Report, f *finding.Finding) *sarif.Result {
	object := join("/", f.Kind+around(".", f.Group, ""), f.Namespace, f.Name)
	primary := &sarif.Location{}
	var related []*sarif.Location
	if len(f.Sources) > 0 {
		// A manifest is where a reader can mend the fault, so it leads.
		lead := max(slices.IndexFunc(f.Sources, func(s finding.Source) bool { return s.Role == "manifest" && s.Line > 0 }), 0)
		for i, source := range f.Sources {
			if location := sarifLocation(source); i == lead {
				primary = location
			} else {
				location.ID = len(related) + 1
				related = append(related, location)
			}
		}
	}
	primary.LogicalLocations = []*sarif.LogicalLocation{
		{Name: &f.Name, FullyQualifiedName: new(object + around("/", f.Path, "")), Kind: new("resource")},
	}
	level := sarifLevels[f.Severity]
	if f.Status == finding.Healed || f.Status == finding.Deleted {
		level = sarifLevels[finding.Info] // a gate must turn green after the repair
	}
	var suppressions []*sarif.Suppression
	if f.Silenced() {
		suppressions = append(suppressions, &sarif.Suppression{Kind: new("external"), Justification: new(triage(f))})
	}
	return &sarif.Result{
		Suppressions: suppressions,
		RuleID:       &f.Rule,
		Level:        level,
		Message: sarifMessage(join(" ",
			subject(r, f)+": "+f.Message,
			"("+join("; ", string(f.Status), place(f), circumstances(f))+")",
			around("Values: ", strings.Join(f.Values, " "), ""))),
		Locations:           []*sarif.Location{primary},
		RelatedLocations:    related,
		PartialFingerprints: map[string]string{"lacunaId/v1": f.ID},
		Properties:          &sarif.PropertyBag{Tags: strings.Fields(join(" ", string(f.Status), f.Cause))},
	}
}

func sarifLocation(source finding.Source) *sarif.Location {
	physical := &sarif.PhysicalLocation{ArtifactLocation: &sarif.ArtifactLocation{URI: new(fileURI(source.File))}}
	if source.Line > 0 {
		physical.Region = &sarif.Region{StartLine: new(int(source.Line))}
	}
	return &sarif.Location{PhysicalLocation: physical, Message: sarifMessage(cmp.Or(source.Role, "evidence") + ": " + cite(source))}
}

// fileURI keeps a relative path relative, so that a viewer finds it in a checkout.
func fileURI(path string) string {
	uri := url.URL{Path: filepath.ToSlash(path)}
	if filepath.IsAbs(path) {
		uri.Scheme = "file"
		uri.Path = "/" + strings.TrimPrefix(uri.Path, "/") // a Windows drive needs the slash too
	}
	return uri.String()
}

// Even in plain text, SARIF reads {0} as a placeholder and [text](uri) as a link.
var sarifEscaper = strings.NewReplacer("{", "{{", "}", "}}", "](", "] (")

func sarifMessage(text string) *sarif.Message {
	return &sarif.Message{Text: new(sarifEscaper.Replace(finding.Printable(text)))}
}
