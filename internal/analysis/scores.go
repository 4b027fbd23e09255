package analysis

import (
	"context"
	"errors"
	"fmt"

	"github.com/artifact/artifact/internal/config"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/scores"
	"github.com/artifact/artifact/internal/survey"
	"github.com/artifact/artifact/internal/text"
)

// Scores reads one metric of a survey's counted runs for `artifact stats`, and warns of the runs that it passes over.
func Scores(ctx context.Context, s *survey.Survey, metric string, warn func(string)) (scores.Source, error) {
	m := project.Metric{Name: metric}
	logs, err := ReadLogs(ctx, s.Files, s.Ledger.Counted(), m)
	if err != nil {
		return scores.Source{}, err
	}
	for _, f := range logs.Warnings {
		warn(text.Printable(f.Error()))
	}
	var counted []scores.Run
	var others []string
	for _, r := range s.Ledger.Runs {
		if !r.Counted {
			others = append(others, r.Path)
			continue
		}
		value, logged, err := logs.Value(r, m)
		if err != nil {
			return scores.Source{}, err
		}
		last := map[string]float64{}
		if logged {
			last[metric] = value
		}
		counted = append(counted, scores.Run{Path: r.Path, Metrics: last, Config: func(key string) (string, bool) {
			if v, ok := r.Value(key); ok {
				return config.Text(v), true
			}
			return "", false
		}})
	}
	if len(others) > 0 {
		warn(text.Printable(fmt.Sprintf("%s not counted: %s; `artifact ls` says why", text.Count(len(others), "run"), text.Some(others, 10))))
	}
	if len(counted) == 0 {
		return scores.Source{}, errors.New("the project has no counted runs; see `artifact check`")
	}
	return scores.Runs(counted), nil
}
