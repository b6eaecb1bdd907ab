package lab

import (
	"testing"

	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

func TestLowerLevel(t *testing.T) {
	const (
		read  = `{"level":"Metadata","verb":"get"}` + "\n"
		body  = `"requestObject":{"data":{"a":"<"},"data":{"b":null}},`
		patch = `,"patch.webhook.admission.k8s.io/round_0_index_0":"[]"`
		full  = read + `{"level":"RequestResponse",` + body + `"responseObject":{},"annotations":{"kept":"yes"` + patch + "}}\n"
	)
	for level, want := range map[auditv1.Level]string{
		auditv1.LevelRequest:  read + `{"level":"Request",` + body + `"annotations":{"kept":"yes"` + patch + "}}\n",
		auditv1.LevelMetadata: read + `{"level":"Metadata","annotations":{"kept":"yes"}}` + "\n",
	} {
		if got, err := LowerLevel([]byte(full), level); err != nil || string(got) != want {
			t.Errorf("at %s: got %s (%v), want %s", level, got, err, want)
		}
	}
}
