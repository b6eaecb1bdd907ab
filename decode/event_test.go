package decode

import (
	"errors"
	"fmt"
	"testing"

	"github.com/lacuna-k8s/lacuna/storage/record"
)

func event(verb, query, target string, code int, bodies string) *record.Record {
	return &record.Record{Form: record.Event, Data: fmt.Appendf(nil, `{"kind":"Event","auditID":"a1","stage":"ResponseComplete","requestURI":"/x?%s","verb":%q,`+
		`"user":{"username":"bob"},"userAgent":"tool/v1","objectRef":{"resource":"deployments","apiGroup":"apps","apiVersion":"v1","namespace":"shop"%s},`+
		`"responseStatus":{"code":%d}%s,"requestReceivedTimestamp":"2026-01-01T00:00:00Z","stageTimestamp":"2026-01-01T00:00:01Z"}`, query, verb, target, code, bodies)}
}

func TestOutcomes(t *testing.T) {
	const named = `,"name":"web"`
	response := func(kind, metadata string) string {
		return `,"responseObject":{"kind":"` + kind + `","metadata":{"name":"web","uid":"u1","resourceVersion":"9"` + metadata + `}}`
	}
	for name, test := range map[string]struct {
		event    *record.Record
		outcome  Outcome
		revision int64
		shows    bool
	}{
		"a patch":             {event("patch", "", named, 200, response("Deployment", "")), Stored, 9, true},
		"a generated name":    {event("create", "", "", 201, response("Deployment", "")), Stored, 9, true},
		"a dry run":           {event("patch", `a=b\u0026dryRun=All`, named, 200, response("Deployment", "")), DryRun, 0, false},
		"a dry-run delete":    {event("delete", "", named, 200, `,"requestObject":{"dryRun":["All"]}`), DryRun, 0, false},
		"a refusal":           {event("update", "", named, 409, `,"requestObject":{}`), Refused, 0, false},
		"a timeout":           {event("update", "", named, 504, ""), Unknown, 0, false},
		"a scale":             {event("update", "", named+`,"subresource":"scale"`, 200, response("Scale", "")), Stored, 9, false},
		"metadata only":       {event("patch", "", named, 200, response("PartialObjectMetadata", "")), Stored, 9, false},
		"a request alone":     {event("create", "", named, 201, `,"requestObject":{"kind":"Deployment"}`), Stored, 0, true},
		"a delete":            {event("delete", "", named, 200, response("Deployment", "")), Deleted, 0, false},
		"a delete put off":    {event("delete", "", named, 200, response("Deployment", `,"deletionTimestamp":"2026-01-01T00:00:00Z","finalizers":["a"]`)), Stored, 9, true},
		"the last finalizer":  {event("patch", "", named, 200, response("Deployment", `,"deletionTimestamp":"2026-01-01T00:00:00Z"`)), Deleted, 0, false},
		"a body left as text": {event("patch", "", named, 200, `,"requestObject":"skipped-too-big-size-object"`), Stored, 0, false},
	} {
		var c Change
		if err := new(Decoder).Decode(test.event, &c); err != nil {
			t.Fatal(name, err)
		}
		if c.Outcome != test.outcome || c.Revision != test.revision || (c.Object != nil) != test.shows || c.Ref != (Ref{"", "deployments", "shop", "web"}) || c.User != "bob" {
			t.Errorf("%s: %v at revision %d of %v by %s, shows %s", name, c.Outcome, c.Revision, c.Ref, c.User, c.Object)
		}
	}
}

func TestEventsThatAreNoChange(t *testing.T) {
	whole := event("patch", "", `,"name":"web"`, 200, `,"requestObject":{"spec":{"a":1}}`).Data
	for name, test := range map[string]struct {
		data []byte
		want error
	}{
		"a read":                  {event("get", "", `,"name":"web"`, 200, "").Data, ErrIrrelevant},
		"an exec":                 {event("create", "", `,"name":"web","subresource":"exec"`, 101, "").Data, ErrIrrelevant},
		"a review":                {event("create", "", "", 201, `,"responseObject":{"metadata":{}}`).Data, ErrIrrelevant},
		"a torn line":             {whole[:len(whole)-100], ErrTornEvent},
		"a line torn into a next": {append(whole[:len(whole)-100:len(whole)-100], whole...), ErrTornEvent},
	} {
		if err := new(Decoder).Decode(&record.Record{Form: record.Event, Data: test.data}, new(Change)); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestFieldManagerAndMutations(t *testing.T) {
	var c Change
	annotations := `,"annotations":{"mutation.webhook.admission.k8s.io/round_0_index_0":"{\"webhook\":\"idle\",\"mutated\":false}",` +
		`"mutation.webhook.admission.k8s.io/round_0_index_1":"{\"webhook\":\"strip\",\"mutated\":true}",` +
		`"patch.webhook.admission.k8s.io/round_0_index_1":"{\"patch\":[{\"op\":\"remove\",\"path\":\"/spec/a\"}]}"}`
	if err := new(Decoder).Decode(event("patch", `fieldManager=my%20tool\u0026force=false`, `,"name":"web"`, 200, annotations), &c); err != nil {
		t.Fatal(err)
	}
	if m := c.Mutations(); c.FieldManager() != "my tool" || !c.HasForce() || len(m) != 1 || m[0].Webhook != "strip" || len(m[0].Patch.Entries()) != 1 {
		t.Errorf("manager %q, force %v, mutations %v", c.FieldManager(), c.HasForce(), m)
	}
	if _ = new(Decoder).Decode(event("patch", "", `,"name":"web"`, 200, ""), &c); c.FieldManager() != "tool" {
		t.Errorf("the user agent gives the manager %q", c.FieldManager())
	}
}

func TestDecodingAnEventAllocatesNothing(t *testing.T) {
	r := event("patch", "fieldManager=a", `,"name":"web"`, 200, `,"requestObject":{},"responseObject":{"kind":"Deployment","metadata":{"uid":"u1"},"spec":{"a":[1]}}`)
	var d Decoder
	var c Change
	if n := testing.AllocsPerRun(20, func() { d.Reset(); _ = d.Decode(r, &c) }); n != 0 || c.Object == nil {
		t.Errorf("%v allocations, object %s", n, c.Object)
	}
}

func FuzzEvent(f *testing.F) {
	f.Add(event("patch", `force=true`, `,"name":"web"`, 422, `,"requestObject":[{"op":"add"}],"responseObject":{"kind":"Status","message":"no"}`).Data)
	f.Fuzz(func(t *testing.T, data []byte) {
		var c Change
		if new(Decoder).Decode(&record.Record{Form: record.Event, Data: data}, &c) != nil {
			return
		}
		_, _, _, _ = c.Refusal().String(), c.Mutations(), c.FieldManager(), c.Request.String()+c.Object.String()
		if !c.Logged() || c.Resource == "" {
			t.Fatalf("%q gave a change with no verb or resource", data)
		}
	})
}
