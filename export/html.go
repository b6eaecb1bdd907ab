package export

import (
	"errors"
	"io"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// HTML writes a report as one page that fetches nothing.
func HTML(w io.Writer, r *report.Report, story func(*finding.Finding) (*report.Story, error), toolVersion string) error {
	return errors.ErrUnsupported
}
