package metrics

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestLimitOfMetricsInARun(t *testing.T) {
	var log strings.Builder
	for i := range maxMetrics {
		fmt.Fprintf(&log, "{\"k%d\": 1}\n", i)
	}
	open := func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(log.String())), nil }
	if last, err := NewLoader(open).Last([]Source{{Path: "m.jsonl"}}); err != nil || len(last) != maxMetrics {
		t.Errorf("at the limit: %d metrics, %v", len(last), err)
	}
	log.WriteString("{\"more\": 1}\n")
	if _, err := NewLoader(open).Last([]Source{{Path: "m.jsonl"}}); err == nil || !strings.Contains(err.Error(), "100,000 metrics") {
		t.Errorf("past the limit: %v", err)
	}
}
