package export

import (
	"errors"
	"io"

	"github.com/lacuna-k8s/lacuna/scanner/report"
)

// SARIF writes a report as a SARIF 2.1.0 log.
func SARIF(w io.Writer, r *report.Report, toolVersion string) error { return errors.ErrUnsupported }
