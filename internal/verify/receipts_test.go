package verify

import (
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/attest"
	"github.com/artifact/artifact/internal/result"
)

func TestDirection(t *testing.T) {
	for _, c := range []struct {
		ours   result.Claim
		theirs float64
		want   string
	}{
		{result.Claim{Estimate: new(0.1)}, 0.01, attest.Same},
		{result.Claim{Estimate: new(0.1), Margin: 0.05}, 0.01, attest.Same},
		{result.Claim{Estimate: new(0.1)}, -0.01, attest.Opposite},
		{result.Claim{Estimate: new(0.1)}, 0, attest.Neither},
		{result.Claim{}, 0.1, attest.Neither},
		{result.Claim{Estimate: new(-0.1), LowerIsBetter: true}, -0.2, attest.Same},
		{result.Claim{Estimate: new(0.001), Margin: -0.05}, -0.001, attest.Same},
		{result.Claim{Estimate: new(-0.001), Margin: -0.05}, -0.1, attest.Opposite},
		{result.Claim{Estimate: new(0.001), Margin: -0.05, LowerIsBetter: true}, 0.1, attest.Opposite},
		// Their interval is 0.02 to each side.
		{result.Claim{Verdict: "supported", Estimate: new(0.1), Margin: 0.05}, 0.04, attest.Same},
		{result.Claim{Verdict: "supported", Estimate: new(0.1), Margin: 0.05}, 0.01, attest.Opposite},
		{result.Claim{Verdict: "supported", Estimate: new(-0.1), Margin: 0.05, LowerIsBetter: true}, -0.01, attest.Opposite},
		{result.Claim{Verdict: "supported", Estimate: new(-0.1), Margin: 0.05, LowerIsBetter: true}, -0.04, attest.Same},
		{result.Claim{Verdict: "not-supported", Estimate: new(0.002), Margin: 0.05}, -0.001, attest.Same},
		{result.Claim{Verdict: "not-supported", Estimate: new(0.002), Margin: 0.05}, 0.3, attest.Opposite},
	} {
		if got := direction(&c.ours, attest.Claim{Estimate: c.theirs, Low: c.theirs - 0.02, High: c.theirs + 0.02}); got != c.want {
			t.Errorf("%+v and %v: got %s, want %s", c.ours, c.theirs, got, c.want)
		}
	}
}

func TestAbroad(t *testing.T) {
	type data = []digest.Digest
	for _, c := range []struct {
		domain string
		data   data
		want   bool
	}{
		{"speech", data{"b"}, true},
		{"Computer_vision ", data{"b"}, false},
		{"", data{"b"}, false},
		{"speech", data{"a"}, false},
		{"speech", data{"a", "b"}, false},
		{"speech", nil, false},
	} {
		if abroad("computer vision", c.domain, data{"a"}, c.data) != c.want || abroad(c.domain, "computer vision", c.data, data{"a"}) != c.want {
			t.Errorf("%+v", c)
		}
	}
}

func TestOneContradictionOutweighsAgreement(t *testing.T) {
	e := &Evidence{}
	e.trust.replicated = map[string][]replica{"gain": {{Direction: attest.Same, abroad: true}}}
	if !e.holdsElsewhere("gain") || e.holdsElsewhere("other") {
		t.Error("a receipt must count for its own claim alone")
	}
	e.trust.replicated["gain"] = append(e.trust.replicated["gain"], replica{Direction: attest.Opposite})
	if e.holdsElsewhere("gain") {
		t.Error("a contradicted claim holds")
	}
}
