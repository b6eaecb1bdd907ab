package scanner

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/lacuna-k8s/lacuna/scanner/finding"
	"github.com/lacuna-k8s/lacuna/scanner/index"
	"github.com/lacuna-k8s/lacuna/scanner/report"
	"github.com/lacuna-k8s/lacuna/scanner/rules"
)

// Scan screens and judges every object, and returns the findings that pass a filter.
func (s *Scanner) Scan(ctx context.Context, filter Filter, reveal report.Reveal) (*report.Report, error) {
	matcher, err := s.compile(filter)
	if err != nil {
		return nil, err
	}
	loaders := s.newLoaders()
	suspects, err := s.screenAll(ctx, loaders)
	if err != nil {
		return nil, err
	}
	progress := s.progress("judging", screenShare, 1)
	screened := make(map[index.Key]rules.Sign, len(suspects))
	for _, suspect := range suspects {
		screened[suspect.object[0].Key] = suspect.signs
	}
	s.screened.Store(&screened)
	var elsewhere atomic.Int64 // findings on objects that the filter leaves out
	verdicts := make([][]verdict, len(loaders))
	err = s.index.Parallel(ctx, len(suspects), func(worker, i int) error {
		if i%256 == 0 {
			progress(float64(i) / float64(len(suspects)))
		}
		l := loaders[worker]
		defer l.survive(suspects[i].object)
		l.reset()
		for _, c := range l.judge(suspects[i]) {
			if !matcher.object(c.Timeline) {
				elsewhere.Add(int64(len(c.hits)))
				continue
			}
			for j := range c.hits {
				verdicts[worker] = append(verdicts[worker], l.verdict(c, &c.hits[j], reveal))
			}
		}
		l.noteFaults(suspects[i].object)
		return nil
	})
	if err != nil {
		return nil, err
	}
	s.collect(loaders)
	r := &report.Report{Cluster: s.options.Cluster, Findings: s.fold(slices.Concat(verdicts...)), Rules: Rules()}
	if r.Coverage, err = s.Coverage(ctx); err != nil {
		return nil, err
	}
	r.Coverage.Judged = int64(len(suspects))
	matcher.apply(r, int(elsewhere.Load()))
	return r, nil
}

// Rules returns the help text of every rule.
func Rules() (all []report.Rule) {
	for _, rule := range rules.All {
		all = append(all, report.Rule{Name: rule.Name, Summary: rule.Summary(), Doc: rule.Doc()})
	}
	return all
}

// An origin identifies a finding, to find the object that it was judged on.
type origin struct{ id, uid string }

// fold sorts the verdicts, and merges those on copies into the finding on their owner.
func (s *Scanner) fold(verdicts []verdict) []finding.Finding {
	slices.SortFunc(verdicts, compareVerdicts)
	type copied struct{ rule, namespace, kind, name, key string }
	inherited := map[copied]bool{}
	for i := range verdicts {
		for _, a := range verdicts[i].Affected {
			for _, key := range append(slices.Clip(verdicts[i].Keys), "") {
				inherited[copied{verdicts[i].Rule, verdicts[i].Namespace, a.Kind, a.Name, key}] = true
			}
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	findings, lifted := make([]finding.Finding, 0, len(verdicts)), map[string]int{}
	for _, v := range verdicts {
		own := func(key string) bool { return !inherited[copied{v.Rule, v.Namespace, v.Kind, v.Name, key}] }
		if v.latent && !own("") && !slices.ContainsFunc(v.Keys, own) {
			continue // an operator made it from a custom resource that has the finding
		}
		if v.lifted != "" {
			if i, ok := lifted[v.lifted]; ok {
				findings[i].Affected = append(findings[i].Affected, v.Affected...)
				continue
			}
			lifted[v.lifted] = len(findings)
		}
		if _, ok := s.origins[origin{v.ID, v.UID}]; !ok {
			s.origins[origin{v.ID, v.UID}] = v.key
		}
		findings = append(findings, v.Finding)
	}
	return findings
}
