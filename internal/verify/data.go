package verify

import (
	"slices"

	"github.com/artifact/artifact/internal/datameta"
	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/runs"
)

func dataChecks() []*Check {
	return []*Check{{
		Code: "data-mismatch", Severity: finding.Error, Blocks: rlevel.R2,
		Summary: "Data and checkpoints have the digests that are stated for them.",
		Remedy:  "Get the right files, or correct the digest.",
	}, {
		Code: "data-changed", Severity: finding.Error, Blocks: rlevel.R2,
		Summary: "Each data set is the one that the recorded runs used.",
		Remedy:  "Bring back the data that the runs used, if need be under another name in artifact.yaml; or run them again.",
		Run:     dataChanged,
	}, {
		Code: "data-leak", Severity: finding.Error, Blocks: rlevel.R2,
		Summary: "No file lies in two splits of a data set.",
		Remedy:  "Take the shared files out of one split, and run again.",
	}, {
		Code: "data-unavailable", Severity: finding.Gap, Blocks: rlevel.R2,
		Summary: "Each data set is packed, or has a URI and a digest.",
		Remedy:  "Give it a path in the project, or a uri with a path or a sha256.",
		Run: func(p *Pass) {
			for _, d := range p.Manifest.Data {
				if d.Digest == "" {
					p.faultData(d, "data set %s has no digest")
				} else if !d.Packed && d.URI == "" {
					p.faultData(d, "data set %s is not packed, and has no uri")
				}
			}
		},
	}, {
		Code: "data-license", Severity: finding.Gap, Blocks: rlevel.R2,
		Summary: "Each data set has a licence.",
		Remedy:  "Give its license as an SPDX id such as CC-BY-4.0, or as LicenseRef-NAME.",
		Run: func(p *Pass) {
			for _, d := range p.Manifest.Data {
				if d.License == "" {
					p.faultData(d, "data set %s has no licence")
				} else if !datameta.ValidLicense(d.License) {
					p.faultData(d, "the licence of data set %s is no SPDX id")
				}
			}
		},
	}, {
		Code: "data-unreachable", Severity: finding.Gap, Blocks: rlevel.R2, Confirms: true,
		Summary: "What is held by reference can be had here, where a command needs it.",
		Remedy:  "Add --fetch to download it, or --data NAME=PATH to use a copy.",
	}, {
		Code: "data-metadata-invalid", Severity: finding.Warning,
		Summary: "Each DVC or Croissant file that could give a data set's missing source or licence can be read.",
		Remedy:  "Correct the file, or give the data's source and license in artifact.yaml.",
	}}
}

// faultData reports a finding that bears on the runs that used a data set. One that no run names bears on all.
func (p *Pass) faultData(d manifest.Data, format string) {
	f := p.Fault(project.FileName, format, d.Name)
	f.Line = p.Project.Line("data", d.Name)
	if users := where(p.Counted, func(r *runs.Run) bool { return r.Data[d.Name] != "" }); users != nil {
		f.Runs = runs.Attempts(users)
	}
}

func dataChanged(p *Pass) {
	for _, r := range p.Counted {
		for name, used := range r.Data {
			if slices.ContainsFunc(p.Manifest.Data, func(d manifest.Data) bool { return d.Digest == used }) {
				continue
			}
			if d := p.Project.Data[name]; d != nil && d.Local() {
				p.Fault(d.Path, "has changed since the runs used it as %s", name).Runs = []string{r.Attempt}
			} else {
				p.Fault(project.FileName, "has no data set with the digest that the runs used as %s", name).Runs = []string{r.Attempt}
			}
		}
	}
}
