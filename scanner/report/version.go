package report

import (
	"encoding/json"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
)

// A Version is an object as it was at some moment.
type Version struct {
	finding.Object
	// Write is the one that left it so.
	finding.Write
	// Replayed says that it was rebuilt from requests, and so lacks what the server added.
	Replayed bool
	// Doubtful says that it may have been written again by that moment, unseen or undated.
	Doubtful bool
	Content  json.RawMessage
}
