package survey

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/opencontainers/go-digest"
	"golang.org/x/sync/errgroup"

	"github.com/artifact/artifact/internal/finding"
	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/project"
)

// The runs are nearly all of a large manifest. As the tool writes it, they stand between these two lines.
const (
	runsStart = "\n  \"runs\": ["
	runsEnd   = "\n  ]"
	runMargin = "    "
	// runsAtOnce is how many one core encodes before they are handed out.
	runsAtOnce = 500
)

const narrowIt = "It is generated from the runs, environments and checkpoints. Narrow their globs, or split the project in two."

// cutRuns parts the text of a manifest round the entries of its runs, if it has any.
func cutRuns(text []byte) (before, after []byte) {
	start := bytes.Index(text, []byte(runsStart))
	if start < 0 {
		return text, nil
	}
	before, after = text[:start+len(runsStart)], text[start+len(runsStart):]
	if end := bytes.Index(after, []byte(runsEnd)); end > 0 && after[0] == '\n' {
		after = after[end:]
	}
	return before, after
}

// encodeManifest hands out the bytes of [manifest.Encode] piece by piece, and works on all cores.
// It stops at the size that no reader would take: runs may repeat a long text, so a small project can ask for any size.
func encodeManifest(m manifest.Manifest, emit func(piece []byte)) error {
	later := m.Runs[min(len(m.Runs), 1):]
	m.Runs = m.Runs[:len(m.Runs)-len(later)]
	text, err := manifest.Encode(m)
	if err != nil {
		return err
	}
	_, after := cutRuns(text)
	emit(text[:len(text)-len(after)])
	var size atomic.Int64
	size.Add(int64(len(text)))
	for batch := range slices.Chunk(slices.Collect(slices.Chunk(later, runsAtOnce)), runtime.GOMAXPROCS(0)) {
		entries := make([][][]byte, len(batch))
		var g errgroup.Group
		for i, chunk := range batch {
			g.Go(func() (err error) {
				entries[i], err = encodeRuns(chunk, &size)
				return err
			})
		}
		if err := g.Wait(); err != nil {
			return err
		}
		for _, piece := range slices.Concat(entries...) {
			emit(piece)
		}
	}
	emit(after)
	return nil
}

// encodeRuns returns the entries of runs that follow others, and adds them to the size of the manifest.
func encodeRuns(runs []*manifest.Run, size *atomic.Int64) (entries [][]byte, err error) {
	var b bytes.Buffer
	encoder := manifest.NewEncoder(&b, runMargin)
	for _, run := range runs {
		b.Reset()
		b.WriteString(",\n" + runMargin)
		if err := encoder.Encode(run); err != nil {
			return nil, err
		}
		entry := bytes.TrimSuffix(b.Bytes(), []byte("\n"))
		if size.Add(int64(len(entry))) > project.MaxRead {
			return nil, finding.New("limit-exceeded", manifest.ManifestFile, "would pass the limit of %d MiB for a file of this kind", project.MaxRead>>20).Remedied(narrowIt)
		}
		entries = append(entries, bytes.Clone(entry))
	}
	return entries, nil
}

// manifestText returns manifest.json.
func (s *Survey) manifestText() ([]byte, error) {
	var pieces [][]byte
	err := encodeManifest(*s.Manifest, func(piece []byte) { pieces = append(pieces, piece) })
	if err != nil {
		return nil, err
	}
	return slices.Concat(pieces...), nil
}

// compareManifest holds an artifact's manifest against the one that its other files give. It keeps neither unless they differ.
func (s *Survey) compareManifest(all *project.Files) error {
	const name = manifest.ManifestFile
	sum := sha256.New()
	err := encodeManifest(*s.Manifest, func(piece []byte) { sum.Write(piece) })
	if e, _ := s.Listing.Find(name); err != nil || e.Digest == digest.NewDigest(digest.SHA256, sum) {
		return err
	}
	packed, err := all.Read(name)
	if err != nil {
		return err
	}
	if err := manifest.Decode(name, packed, "manifest", new(manifest.Manifest)); err != nil {
		return err
	}
	derived, err := s.manifestText()
	s.note(mismatch(name, packed, derived))
	return err
}

// ReadFacts checks a manifest against its schema and returns its facts. It passes
// over the runs, which are worked out afresh and then compared byte for byte.
func ReadFacts(name string, text []byte) (manifest.Facts, error) {
	var m manifest.Manifest
	before, after := cutRuns(text)
	err := manifest.Decode(name, slices.Concat(before, after), "manifest", &m)
	return m.Facts, err
}

// readGenerated checks the three JSON files of every artifact, and returns the manifest's facts.
func readGenerated(read func(name string) ([]byte, error)) (facts manifest.Facts, err error) {
	text, err := read(manifest.ManifestFile)
	if err == nil {
		facts, err = ReadFacts(manifest.ManifestFile, text)
	}
	decode := func(name, schema string, into any) {
		if err == nil {
			text, err = read(name)
		}
		if err == nil {
			err = manifest.Decode(name, text, schema, into)
		}
	}
	decode(manifest.LockFile, "environment", new(manifest.Lock))
	decode(manifest.IndexFile, "checkpoints", new(manifest.Index))
	return facts, err
}

// Readable returns a finding if [Open] would refuse the artifact that a project and its derived files make.
func (s *Survey) Readable(derived map[string][]byte) error {
	facts, err := readGenerated(func(name string) ([]byte, error) {
		return derived[name], project.CheckSize(name, int64(len(derived[name])))
	})
	if f, ok := errors.AsType[finding.Finding](err); ok && f.Code == "limit-exceeded" {
		return f.Remedied(narrowIt)
	}
	// Names that are packed were checked as they were planned.
	if err != nil || facts.References == nil {
		return err
	}
	if f, ok := errors.AsType[finding.Finding](checkLayout(s.Files.Listing, &facts)); ok {
		return finding.New("name-invalid", project.FileName, "of the checkpoints that are held by reference, %s", f.Message)
	}
	return nil
}
