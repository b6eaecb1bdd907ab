package diff

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/lacuna-k8s/lacuna/decode/schema"
	"github.com/lacuna-k8s/lacuna/decode/tree"
)

// TestMain fixes the seed of the property tests; -rapid.seed tries another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func parse(text string) *tree.Node { return new(tree.Reader).JSON(text) }

var (
	pod  = schema.Builtin("v1", "Pod")
	role = schema.Builtin("rbac.authorization.k8s.io/v1", "Role")
)

func app(fields string) string { return `{"spec":{"containers":[{"name":"app",` + fields + `}]}}` }

const inApp = "spec.containers[name=app]."

func TestUnstored(t *testing.T) {
	for name, test := range map[string]struct {
		sent, stored string
		want         []string
	}{
		"defaults":            {app(`"ports":[{"containerPort":80}]`), app(`"ports":[{"containerPort":80,"protocol":"TCP"}],"image":"a"`), nil},
		"empty values":        {app(`"args":[],"stdin":false,"workingDir":"","lifecycle":{"preStop":null}`), app(`"image":"a"`), nil},
		"the server's own":    {`{"metadata":{"uid":"a","$setElementOrder/finalizers":["a"]},"status":{"phase":"Running"}}`, `{"metadata":{}}`, nil},
		"a retired field":     {`{"metadata":{"clusterName":"a"}}`, `{"metadata":{}}`, nil},
		"a newer field":       {`{"spec":{"future":1}}`, `{"spec":{"future":1,"nodeName":"a"}}`, nil},
		"a misspelt field":    {app(`"livenesProbe":{"periodSeconds":1}`), app(`"image":"a"`), []string{fmt.Sprint(UnknownField, inApp+"livenesProbe")}},
		"false by pointer":    {`{"spec":{"hostUsers":false,"hostPID":false}}`, `{"spec":{}}`, []string{fmt.Sprint(AbsentField, "spec.hostUsers")}},
		"an absent entry":     {app(`"env":[{"name":"A"},{"name":"B"}]`), app(`"env":[{"name":"B"}]`), []string{fmt.Sprint(AbsentEntries, inApp+"env")}},
		"an absent finalizer": {`{"metadata":{"finalizers":["a"]}}`, `{"metadata":{}}`, []string{fmt.Sprint(AbsentEntries, "metadata.finalizers")}},
		"a deleted entry":     {app(`"env":[{"name":"A","$patch":"delete"}]`), app(`"image":"a"`), nil},
		"identical twins":     {app(`"env":[{"name":"A"},{"name":"A"}]`), app(`"env":[{"name":"A"}]`), nil},
		"two protocols":       {app(`"ports":[{"containerPort":53},{"containerPort":53,"protocol":"UDP"}]`), app(`"ports":[{"containerPort":53,"protocol":"UDP"}]`), []string{fmt.Sprint(FoldedTwins, inApp+"ports")}},
		"another twin wins":   {app(`"env":[{"name":"A","value":"1"},{"name":"A","value":"2"}]`), app(`"env":[{"name":"A","value":"2"},{"name":"A","value":"1"}]`), []string{fmt.Sprint(MixedTwins, inApp+"env")}},
		"a key twice, alike":  {`{"metadata":{"labels":{"a":"1","a":"1"}}}`, `{"metadata":{"labels":{"a":"1"}}}`, nil},
		"a map twice":         {`{"metadata":{"labels":{"a":"1"},"labels":{"b":"1"}}}`, `{"metadata":{"labels":{"b":"1"}}}`, []string{fmt.Sprint(HiddenField, "metadata.labels.a")}},
		"a scalar twice":      {app(`"image":"a","image":"b"`), app(`"image":"b"`), []string{fmt.Sprint(OverriddenKey, inApp+"image")}},
		"a reordered list":    {`{"spec":{"tolerations":[{"key":"a","value":"1"},{"key":"b"}]}}`, `{"spec":{"tolerations":[{"key":"b"},{"key":"a","value":"1"}]}}`, nil},
		"a list that gained":  {`{"spec":{"tolerations":[{"key":"a"}]}}`, `{"spec":{"tolerations":[{"key":"a"},{"key":"b"}]}}`, nil},
		"a quantity, twinned": {`{"spec":{"volumes":[{"name":"a","emptyDir":{"sizeLimit":"1024Mi"}},{"name":"a","emptyDir":{"sizeLimit":"1Gi"}}]}}`, `{"spec":{"volumes":[{"name":"a","emptyDir":{"sizeLimit":"1Gi"}}]}}`, nil},
	} {
		var got []string
		for _, miss := range Unstored(parse(test.sent), parse(test.stored), pod) {
			got = append(got, fmt.Sprint(miss.Kind, miss.Path.String()))
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestConvertedFieldsAreNotMissed(t *testing.T) {
	v1, v2 := schema.Builtin("autoscaling/v1", "HorizontalPodAutoscaler"), schema.Builtin("autoscaling/v2", "HorizontalPodAutoscaler")
	misses := Unstored(parse(`{"spec":{"targetCPUUtilizationPercentage":80,"minReplicas":2}}`), parse(`{"spec":{"metrics":[]}}`), schema.Common(v1, v2))
	if len(misses) != 1 || misses[0].Path.String() != "spec.minReplicas" {
		t.Errorf("got %v", misses)
	}
}

func TestLossesInListsWithoutKeys(t *testing.T) {
	rules := func(resources ...string) string {
		for i, resource := range resources {
			resources[i] = `{"apiGroups":[""],"verbs":["get","list"],"resources":["` + resource + `"]}`
		}
		return `{"rules":[` + strings.Join(resources, ",") + `]}`
	}
	for name, test := range map[string]struct {
		before, after string
		want          int
	}{
		"one is edited":               {rules("a", "b"), rules("a", `b","c`), 0},
		"one is for another resource": {rules("a"), rules("b"), 1},
		"one is removed":              {rules("a", "b"), rules("b"), 1},
		"a like one replaces all":     {rules("a", "b", "c"), rules("d"), 3},
	} {
		losses := slices.DeleteFunc(Losses(parse(test.before), parse(test.after), role, true), func(l Loss) bool { return l.Path.String() != "rules" })
		if got := len(append(losses, Loss{})[0].Entries); got != test.want {
			t.Errorf("%s: %d entries were lost", name, got)
		}
	}
}

func TestPodSpecsInFreeFormContentHaveKeys(t *testing.T) {
	faults := Faults(parse(`{"spec":{"rules":[{"name":"a"},{"name":"a"}],"worker":{"containers":[{"image":"a","env":[{"name":"A"},{"name":"A"}]}]}}}`), schema.Undefined())
	if len(faults) != 1 || faults[0].Path.String() != "spec.worker.containers[0].env" || faults[0].Label() != "name=A" {
		t.Errorf("got %v", faults)
	}
}

// Lists on both sides of the sizes at which the quick paths give way.
var names = rapid.SliceOfN(rapid.IntRange(0, 150), 0, 100)

func withEnv(names []int) *tree.Node {
	entries := make([]string, len(names))
	for i, name := range names {
		entries[i] = fmt.Sprintf(`{"name":"V%d"}`, name)
	}
	return parse(app(`"env":[` + strings.Join(entries, ",") + `]`))
}

func tally(names []int) map[string]int {
	counts := map[string]int{}
	for _, name := range names {
		counts[fmt.Sprint("name=V", name)]++
	}
	return counts
}

func TestFaultsAreExactlyTheRepeatedKeys(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := names.Draw(t, "list")
		want, got := map[string]int{}, map[string]int{}
		for key, n := range tally(list) {
			if n > 1 {
				want[key] = n
			}
		}
		for _, fault := range Faults(withEnv(list), pod) {
			got[fault.Label()] += len(fault.Entries)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestLossesAreExactlyTheEntriesThatLeft(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before, after := names.Draw(t, "before"), names.Draw(t, "after")
		want, got := map[string]int{}, map[string]int{}
		for key, n := range tally(before) {
			if left := n - tally(after)[key]; left > 0 {
				want[key] = left
			}
		}
		for _, loss := range Losses(withEnv(before), withEnv(after), pod, true) {
			for _, entry := range loss.Entries {
				got[Label(loss.List, entry)]++
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestWalkingAnInnocentObjectAllocatesNothing(t *testing.T) {
	text := app(`"env":[{"name":"A","value":"\"1\""},{"name":"B"}],"ports":[{"containerPort":80}],"args":["a"]`)
	spaced := strings.ReplaceAll(text, ",", ", ")
	var r tree.Reader
	found := 0
	allocations := testing.AllocsPerRun(20, func() {
		r.Reset()
		stored := r.JSON(text)
		found += len(Faults(stored, pod)) + len(Unstored(r.JSON(spaced), stored, pod))
	})
	if allocations != 0 || found != 0 {
		t.Errorf("%v allocations, %d faults", allocations, found)
	}
}
