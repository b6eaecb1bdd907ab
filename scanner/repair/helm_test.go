package repair

import (
	"slices"
	"testing"

	"github.com/lacuna-k8s/lacuna/decode"
	"github.com/lacuna-k8s/lacuna/scanner/report"
)

func TestEachReleaseIsUpgradedOnceAfterEveryPause(t *testing.T) {
	plan := func(chart, deployment string) Plan {
		r := &rollout{chart: chart, from: 1, upgrades: []report.Step{{Command: "upgrade " + chart}}, resumes: []report.Step{{Command: "resume " + deployment}}}
		return Plan{Steps: append([]report.Step{{Command: "pause " + deployment}}, r.steps()...), rollout: r}
	}
	plans := []Plan{plan("A", "web"), plan("B", "db"), plan("A", "api"), plan("A", "web"), {Steps: []report.Step{{Command: "patch"}}}}
	var got []string
	add := func(steps []report.Step) {
		for _, step := range steps {
			if step.Command != "" {
				got = append(got, step.Command)
			}
		}
	}
	upgrades := Defer(plans)
	for _, p := range plans {
		add(p.Steps)
	}
	for _, upgrade := range upgrades {
		add(upgrade.Steps)
	}
	if want := []string{"pause web", "pause db", "pause api", "pause web", "patch", "upgrade A", "resume web", "resume api", "upgrade B", "resume db"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestChartVariables(t *testing.T) {
	for want, release := range map[string]decode.Release{
		"CHART_a_b_IN_c":          {Name: "a-b", Namespace: "c"},
		"CHART_a_IN_b_c":          {Name: "a", Namespace: "b-c"},
		"CHART_X7DX24X28aX29_IN_": {Name: "}$(a)"},
	} {
		if got := chartVariable(&release); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
