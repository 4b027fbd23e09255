package verify

import "github.com/artifact/artifact/internal/finding"

func privacyChecks() []*Check {
	return []*Check{{
		Code: "secret", Severity: finding.Error, Local: true,
		Summary: "No packed file holds a token, a private key or a password.",
		Remedy:  "Remove it and revoke it. Or name the file under redact in artifact.yaml to mask it, or under allow if it is no secret.",
	}, {
		Code: "secret-masked", Severity: finding.Warning,
		Summary: "No secret was masked, so each packed file has the bytes that its run wrote, or that its commit holds.",
		Remedy:  "Look at the file if a result rests on it: that nothing but secrets changed is on the author's word.",
		Run: func(p *Pass) {
			for _, m := range p.Store.Facts.Masked {
				if m.Earlier {
					p.Fault(m.Path, "had secrets masked in a version that a run used, so that version is not tied to its commit or record")
				} else {
					p.Fault(m.Path, "had secrets masked when it was packed, so it is not byte for byte the original")
				}
			}
		},
	}, {
		Code: "secret-guessable", Severity: finding.Warning, Local: true,
		Summary: "No masked password is part of a commit whose id is published.",
		Remedy:  "Change the password, or pack with --anonymous, which holds no commit id.",
	}, {
		Code: "secret-unscanned", Severity: finding.Warning, Local: true,
		Summary: "No packed file is an archive that the scan for secrets cannot look into.",
		Remedy:  "Look through it yourself. Or unpack it, keep it as .tar.gz, or name it under omit in artifact.yaml.",
	}, {
		Code: "allow-unused", Severity: finding.Warning, Local: true,
		Summary: "Each entry under allow waives one finding, and gives a reason.",
		Remedy:  "Write it as `PATH:LINE: REASON`, with the place that the finding shows, or remove it.",
	}, {
		Code: "identifier-in-binary", Severity: finding.Error, Local: true,
		Summary: "With --anonymous, no known identifier lies where it cannot be replaced safely.",
		Remedy:  "Make the file again without it, or list the file under omit in artifact.yaml.",
	}, {
		Code: "identifier-remains", Severity: finding.Error, Local: true,
		Summary: "With --anonymous, no known identifier is in any name or byte that is written.",
		Remedy:  "Remove it from the file, or list the file under omit in artifact.yaml.",
	}, {
		Code: "identifier-likely", Severity: finding.Warning, Local: true,
		Summary: "With --anonymous, nothing is left that looks like an identifier, or that could not be searched.",
		Remedy:  "If it points to you, add it under anonymize in artifact.yaml, or list the file under omit.",
	}, {
		Code: "data-redacted", Severity: finding.Warning, Local: true,
		Summary: "With --anonymous, packed data keeps its names and bytes.",
		Remedy:  "Reviewers get the changed data. If that could move a result, give the data set a uri in artifact.yaml, so that it is not packed.",
	}, {
		Code: "anonymous-differs", Severity: finding.Error, Local: true,
		Summary: "With --anonymous, the redacted copy has the files, the counted runs and the level of the project.",
		Remedy:  "A replaced word matters to the project. Rename what bears it, or take it out of anonymize in artifact.yaml.",
	}, {
		Code: "size-exceeded", Severity: finding.Error, Local: true,
		Summary: "The artifact is no larger than --max-size.",
		Remedy:  "Upload large data and checkpoints and give them a uri in artifact.yaml, or list under omit what no table needs.",
	}, {
		Code: "submodule-missing", Severity: finding.Warning, Local: true,
		Summary: "Each submodule is checked out, so that its files are packed.",
		Remedy:  "Run `git submodule update --init --recursive`, or name it under omit in artifact.yaml.",
	}}
}
