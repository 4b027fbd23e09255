package verify

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/analysis"
	"github.com/artifact/artifact/internal/attest"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/stats"
)

// TrustOptions says whose word to take.
type TrustOptions struct {
	// Trust holds the allowed signers. It is nil where none were named.
	Trust attest.Signers
	// Receipts names files to read beside those in the artifact.
	Receipts []string
}

// trust is the evidence from receipts and snapshots.
type trust struct {
	result.Trust
	// vouched is the highest level that a trusted signer confirmed.
	vouched rlevel.Level
	// replicated holds what trusted receipts say of each claim.
	replicated map[string][]replica
}

// A replica is one receipt's account of one claim.
type replica struct {
	attest.Claim
	path, signer string
	// abroad says that it is on other data in another domain.
	abroad bool
}

func (r replica) String() string {
	way := map[string]string{attest.Same: "the same way", attest.Opposite: "the other way", attest.Neither: "neither way"}[r.Direction]
	return fmt.Sprintf("%s points %s: %+.4g, interval %.4g to %.4g", r.Name, way, r.Estimate, r.Low, r.High)
}

// contradicted is the code of the finding that comes before all others.
const contradicted = "receipt-contradicts"

func receiptChecks() []*Check {
	return []*Check{{
		Code: contradicted, Severity: finding.Gap, Blocks: rlevel.R4, Late: true,
		Summary: "No trusted receipt holds a replication in which a primary claim points the other way.",
		Remedy:  "Read the replication, which the receipt names by its ID, before you rely on the claim.",
		Run: func(p *Pass) {
			for _, claim := range p.primaryClaims() {
				for _, r := range p.trust.replicas(claim.Name, attest.Opposite) {
					p.Fault(r.path, "in the replication by %s, %s", r.signer, r)
				}
			}
		},
	}, {
		Code: "receipt-missing", Severity: finding.Gap, Blocks: rlevel.R4, Late: true,
		Summary: "A trusted receipt holds a replication in which the primary claim points the same way.",
		Remedy:  "Another team runs the experiment and signs with `artifact attest --replication`. Give their key to `artifact verify --trust`.",
		Run: func(p *Pass) {
			if p.primaryClaims() == nil {
				p.Fault(project.FileName, "has no primary claim for others to replicate").Remedy = "Add one under claims, with `primary: true`."
			}
			for _, claim := range p.primaryClaims() {
				if p.trust.replicas(claim.Name, attest.Same) == nil {
					p.Fault("", "no trusted receipt holds a replication of %s that points the same way", claim.Name)
				}
			}
		},
	}, {
		Code: "receipt-same-domain", Severity: finding.Gap, Blocks: rlevel.R5, Late: true,
		Summary: "A trusted replication of the primary claim is on other data, in another domain.",
		Remedy:  "Both artifacts give a domain in artifact.yaml, and the replication's runs use none of the original's data sets.",
		Run: func(p *Pass) {
			for _, claim := range p.primaryClaims() {
				if !p.holdsElsewhere(claim.Name) {
					p.Fault("", "no trusted receipt shows that %s holds on other data in another domain", claim.Name)
				}
			}
		},
	}}
}

// primaryClaims returns the claims marked as primary, or else the only one.
func (e *Evidence) primaryClaims() []*result.Claim {
	return where(e.analysis.claims, func(c *result.Claim) bool { return c.Primary })
}

func (t *trust) replicas(claim, direction string) []replica {
	return where(t.replicated[claim], func(r replica) bool { return r.Direction == direction })
}

// holdsElsewhere reports whether a claim has a trusted R5 receipt, and none that points the other way.
func (e *Evidence) holdsElsewhere(claim string) bool {
	return e.trust.replicas(claim, attest.Opposite) == nil &&
		slices.ContainsFunc(e.trust.replicas(claim, attest.Same), func(r replica) bool { return r.abroad })
}

// readReceipts lists every receipt. One that is not trusted changes nothing else, whatever is wrong with it.
func (e *Evidence) readReceipts(ctx context.Context) error {
	e.trust.replicated = map[string][]replica{}
	for _, name := range e.Attestations {
		e.readReceipt(name, e.Opener)
	}
	for _, name := range e.Options.Receipts {
		e.readReceipt(name, func(name string) (io.ReadCloser, error) { return os.Open(name) })
	}
	rank := func(r result.Receipt) int { return slices.Index([]bool{r.Contradicts, r.Trusted, true}, true) }
	slices.SortStableFunc(e.trust.Receipts, func(a, b result.Receipt) int { return rank(a) - rank(b) })
	for _, c := range e.analysis.claims {
		if c.Verdict == string(stats.Supported) && e.holdsElsewhere(c.Name) {
			c.Rung, c.Words = "L5", analysis.Words("L5")
		}
	}
	return ctx.Err()
}

func (e *Evidence) readReceipt(name string, open func(string) (io.ReadCloser, error)) {
	listed := result.Receipt{Path: name, Signer: "nobody", Confirmed: rlevel.None}
	defer func() { e.trust.Receipts = append(e.trust.Receipts, listed) }()
	var r *attest.Receipt
	in, err := open(name)
	if err == nil {
		defer in.Close()
		r, err = attest.Read(in)
	}
	if err != nil {
		listed.Summary = "raises nothing: " + name + " " + err.Error()
		return
	}
	principals, err := e.Options.Trust.Find(r.Key, time.Now())
	listed.Signer = cmp.Or(principals, r.Fingerprint())
	switch {
	case r.ID != e.ID:
		listed.Summary = fmt.Sprintf("raises nothing: it is for another artifact, %.19s…", r.ID)
	case e.Options.Trust == nil:
		listed.Confirmed, listed.Summary = r.Confirmed, "raises nothing without --trust FILE"
	case err != nil:
		listed.Confirmed, listed.Summary = r.Confirmed, "raises nothing: "+err.Error()
	default:
		e.believe(r, &listed)
	}
}

// believe takes in a trusted receipt. Directions and domains are worked out again from its numbers and digests.
func (e *Evidence) believe(r *attest.Receipt, listed *result.Receipt) {
	listed.Trusted, listed.Confirmed, e.trust.vouched = true, r.Confirmed, rlevel.Max(e.trust.vouched, r.Confirmed)
	listed.Summary = fmt.Sprintf("confirmed %s on %s/%s", r.Confirmed, r.Where.OS, r.Where.Arch)
	if r.Replication == nil {
		return
	}
	var said []string
	for _, theirs := range r.Replication.Claims {
		ours := findClaim(e.analysis.claims, theirs.Name)
		if ours == nil || ours.Metric != theirs.Metric || !slices.Equal(armNames(ours), theirs.Arms) {
			continue
		}
		theirs.Direction = direction(ours, theirs)
		one := replica{theirs, listed.Path, listed.Signer, abroad(e.Project.Domain, r.Replication.Domain, e.dataOf(ours), theirs.Data)}
		e.trust.replicated[ours.Name] = append(e.trust.replicated[ours.Name], one)
		if one.Direction == attest.Opposite && slices.Contains(e.primaryClaims(), ours) {
			listed.Contradicts, said = true, slices.Insert(said, 0, one.String())
		} else {
			said = append(said, one.String())
		}
	}
	if domain := r.Replication.Domain; said != nil && domain != "" {
		said[0] = "in " + domain + ", " + said[0]
	}
	listed.Summary = strings.Join(append(said, listed.Summary), "; ")
}

// direction compares the sign of a replication's estimate with that of the original's.
// The margin takes the place of zero where the paper's point is to be within it: no worse, or no better, than that.
// A replication that is shown to fall short of a margin that the original exceeds points the other way, whatever its sign.
func direction(ours *result.Claim, theirs attest.Claim) string {
	sign, pivot := 1.0, min(ours.Margin, 0)
	if ours.LowerIsBetter {
		sign = -1
	}
	if ours.Verdict == string(stats.NotSupported) {
		pivot = ours.Margin
	}
	switch gain := sign * theirs.Estimate; {
	case ours.Verdict == string(stats.Supported) && max(sign*theirs.Low, sign*theirs.High) < ours.Margin:
		return attest.Opposite
	case ours.Estimate == nil || sign**ours.Estimate == pivot || gain == pivot:
		return attest.Neither
	case (sign**ours.Estimate > pivot) == (gain > pivot):
		return attest.Same
	}
	return attest.Opposite
}

// abroad reports whether two domains are named and differ, and two lists of data are known and share nothing.
func abroad(domain, other string, data, others []digest.Digest) bool {
	plain := func(s string) string {
		return strings.Join(strings.Fields(strings.NewReplacer("-", " ", "_", " ").Replace(strings.ToLower(s))), " ")
	}
	return plain(domain) != "" && plain(other) != "" && plain(domain) != plain(other) && len(data) > 0 && len(others) > 0 &&
		!slices.ContainsFunc(others, func(d digest.Digest) bool { return slices.Contains(data, d) })
}
