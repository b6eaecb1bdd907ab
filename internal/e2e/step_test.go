//go:build e2e

package e2e

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/lacuna-k8s/lacuna/internal/lab"
)

// A step is one write to a trial's object: by kubectl, or else by a raw request.
type step struct {
	user    string
	kubectl string // its arguments
	method  string
	media   lab.MediaType
	query   string
	body    any
	// bodyFrom makes the body out of the stored object.
	bodyFrom func(stored object) object
	// sends is the list that the step writes out in full, if it does.
	sends []object
	// oracle, if any, reads the object back and notes what went wrong.
	oracle func(outcome)
}

// An outcome is what became of a step.
type outcome struct {
	culprit
	accepted bool
	stored   []object // the list afterwards
}

func (x *trial) byKubectl(user, args string, list []object) step {
	return step{user: user, kubectl: args, body: x.manifest(list), sends: list}
}

func (x *trial) apply(user string, list []object) step { return x.byKubectl(user, "apply", list) }

func (x *trial) serverApply(user, manager string, list []object) step {
	return x.byKubectl(user, "apply --server-side --force-conflicts --field-manager="+manager, list)
}

func (x *trial) create(user string, list []object) step {
	return step{user: user, method: http.MethodPost, media: lab.JSON, body: x.manifest(list), sends: list}
}

func (x *trial) remove(user string) step {
	return step{user: user, method: http.MethodDelete, media: lab.JSON, body: object{}}
}

func (x *trial) update(user string, body func(stored object) object) step {
	return step{user: user, method: http.MethodPut, media: lab.JSON, bodyFrom: body}
}

func (x *trial) mergePatch(user string, list []object) step {
	return step{user: user, method: http.MethodPatch, media: lab.MergePatch, body: x.fragment(list), sends: list}
}

func (x *trial) strategicPatch(user string, list ...object) step {
	return step{user: user, method: http.MethodPatch, media: lab.StrategicPatch, body: x.strategic(object{x.list.field: list})}
}

// jsonPatch has one operation, on the list's pointer with a suffix.
func (x *trial) jsonPatch(user, op, suffix string, value any) step {
	operation := object{"op": op, "path": x.pointer() + suffix}
	if value != nil {
		operation["value"] = value
	}
	return step{user: user, method: http.MethodPatch, media: lab.JSONPatch, body: []object{operation}}
}

// bystander is a write that has nothing to do with the list, and must never be blamed.
func bystander(n int) step {
	return step{user: lab.Operator, method: http.MethodPatch, media: lab.MergePatch, body: parse(`metadata: {labels: {audited: "%d"}}`, n)}
}

// playRound takes the next step of every trial, with one call of kubectl for all that have the same arguments.
func playRound(t *testing.T, c *lab.Cluster, trials []*trial) {
	t.Helper()
	batches := map[string][]*trial{}
	for _, x := range trials {
		if s := x.steps[0]; s.kubectl != "" {
			batches[s.user+" "+s.kubectl] = append(batches[s.user+" "+s.kubectl], x)
		} else {
			x.request(c.As(t, s.user))
		}
	}
	for _, batch := range slices.Sorted(maps.Keys(batches)) {
		user, args, _ := strings.Cut(batch, " ")
		playBatch(c.As(t, user), strings.Fields(args), batches[batch])
	}
}

func (x *trial) request(client lab.Client) {
	s, path := x.steps[0], x.url()
	if s.bodyFrom != nil {
		s.body = s.bodyFrom(x.get(client))
	}
	if s.method == http.MethodPost {
		path = x.kind.collection()
	}
	response := client.TryRequest(s.method, path+s.query, s.media, encode(s.body))
	x.finishStep(client, outcome{culprit: culprit{s.user, response.AuditID}, accepted: response.OK()})
}

func playBatch(client lab.Client, args []string, trials []*trial) {
	var manifests strings.Builder
	for _, x := range trials {
		manifests.WriteString(encode(x.steps[0].body) + "\n")
	}
	writes := client.Writes(func() {
		// kubectl goes on past an object that fails, and the log says which did.
		_, _ = client.TryKubectl(manifests.String(), append(args, "--validate=false", "-f", "-")...)
	})
	outcomes := map[string]outcome{}
	for _, write := range writes {
		outcomes[write.ObjectRef.Name] = outcome{
			culprit:  culprit{client.User, string(write.AuditID)},
			accepted: write.ResponseStatus.Code < http.StatusMultipleChoices,
		}
	}
	for _, x := range trials {
		x.finishStep(client, outcomes[x.name])
	}
}
