package lab

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

// Writes runs act and returns the final audit events of the writes that the
// client's user made meanwhile, in order. It is how a test learns the audit ID
// of what kubectl or Helm did.
func (c Client) Writes(act func()) []auditv1.Event {
	c.t.Helper()
	log, err := os.Open(c.cluster.AuditLog)
	must(c.t, err)
	defer log.Close()
	_, err = log.Seek(0, io.SeekEnd)
	must(c.t, err)
	act()

	// The server logs a request before it acts, but the outcome only after it has answered.
	var unread []byte
	var writes []auditv1.Event
	pending := map[string]bool{}
	c.cluster.await(c.t, "the audit log", func() bool {
		more, err := io.ReadAll(log)
		must(c.t, err)
		unread = append(unread, more...)
		whole := wholeLines(unread)
		unread = unread[len(whole):]
		for line := range bytes.Lines(whole) {
			var event auditv1.Event
			// The first line may be the tail of one that was being written.
			if json.Unmarshal(line, &event) != nil || event.User.Username != c.User || !isWrite(event.Verb) {
				continue
			}
			if id := string(event.AuditID); event.Stage == auditv1.StageRequestReceived {
				pending[id] = true
			} else if pending[id] {
				delete(pending, id)
				writes = append(writes, event)
			}
		}
		return len(pending) == 0
	})
	return writes
}

func isWrite(verb string) bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, verb)
}

func wholeLines(log []byte) []byte { return log[:bytes.LastIndexByte(log, '\n')+1] }

// LowerLevel returns an audit log as the server would have written it at level
// Request or Metadata. Bodies are never decoded, which would lose their repeated keys.
func LowerLevel(log []byte, level auditv1.Level) ([]byte, error) {
	var out bytes.Buffer
	for line := range bytes.Lines(log) {
		event, err := members(line)
		if err != nil {
			return nil, err
		}
		separator := "{"
		for _, m := range event {
			switch {
			case m.name == "responseObject", m.name == "requestObject" && level == auditv1.LevelMetadata:
				continue
			case m.name == "level" && string(m.value) != `"Metadata"`:
				m.value = []byte(`"` + level + `"`)
			case m.name == "annotations" && level == auditv1.LevelMetadata:
				if m.value, err = withoutWebhookPatches(m.value); err != nil {
					return nil, err
				}
			}
			out.WriteString(separator + `"` + m.name + `":`)
			out.Write(m.value)
			separator = ","
		}
		out.WriteString("}\n")
	}
	return out.Bytes(), nil
}

type member struct {
	name  string
	value json.RawMessage
}

// members splits a JSON object, keeping the order and the text of its members.
func members(object []byte) ([]member, error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	var all []member
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		var m member
		m.name, _ = token.(string)
		if err := decoder.Decode(&m.value); err != nil {
			return nil, err
		}
		all = append(all, m)
	}
	return all, nil
}

// withoutWebhookPatches drops the annotations that the server writes only from level Request up.
func withoutWebhookPatches(text []byte) ([]byte, error) {
	var annotations map[string]string
	if err := json.Unmarshal(text, &annotations); err != nil {
		return nil, err
	}
	maps.DeleteFunc(annotations, func(name, _ string) bool { return strings.HasPrefix(name, "patch.webhook.admission.k8s.io/") })
	return json.Marshal(annotations)
}
