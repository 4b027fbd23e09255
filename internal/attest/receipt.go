// Package attest signs and reads receipts, as specified in docs/receipts.md.
//
// A receipt is an in-toto statement about one artifact ID, with an SSH
// signature. [Sign] makes one. [Read] assumes that it came from a stranger, and
// shows only that some key signed it; [Signers] says whether that key is trusted.
package attest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/hiddeco/sshsig"
	"github.com/opencontainers/go-digest"
	"golang.org/x/crypto/ssh"

	"github.com/artifact/artifact/internal/manifest"
	"github.com/artifact/artifact/internal/result"
	"github.com/artifact/artifact/internal/rlevel"
	"github.com/artifact/artifact/internal/text"
)

// StatementType names version 1 of in-toto's statement.
const StatementType = "https://in-toto.io/Statement/v1"

// Namespace keeps a receipt's signature apart from all else that its key signs.
const Namespace = "artifact-receipt"

// File is a receipt.
type File struct {
	Format int `json:"format"`
	// The JSON text of the statement. These bytes are what is signed.
	Statement string `json:"statement"`
	// An armored SSH signature in the namespace artifact-receipt.
	Signature string `json:"signature"`
}

// A Statement is an in-toto Statement, version 1.
type Statement struct {
	Type          string    `json:"_type" jsonschema:"enum=https://in-toto.io/Statement/v1"`
	Subject       []Subject `json:"subject" jsonschema:"minItems=1,maxItems=1"`
	PredicateType string    `json:"predicateType" jsonschema:"enum=urn:artifact:receipt:1"`
	Predicate     Predicate `json:"predicate"`
}

// A Subject is an artifact's file SHA256SUMS, whose digest is the artifact's ID.
type Subject struct {
	Name   string        `json:"name"`
	Digest SubjectDigest `json:"digest"`
}

// A SubjectDigest is a digest as in-toto writes it.
type SubjectDigest struct {
	SHA256 string `json:"sha256" jsonschema:"pattern=^[0-9a-f]{64}$"`
}

// A Predicate is what the signer saw.
type Predicate struct {
	// The level that the signer's own check confirmed.
	Confirmed rlevel.Level `json:"confirmed" jsonschema:"enum=R0,enum=R1,enum=R2,enum=R3"`
	// What came of making each report again.
	Reports map[string]result.Rebuild `json:"reports"`
	// The smoke commands, the reruns and the sandbox.
	Execution   result.Execution `json:"execution"`
	Where       Where            `json:"where"`
	Replication *Replication     `json:"replication,omitempty"`
}

// Where is the machine of the check. It names no host and no user.
type Where struct {
	OS   string `json:"os"`
	Arch string `json:"arch"`
	// The version of artifact.
	Tool string `json:"tool"`
}

// A Replication is the signer's own artifact.
type Replication struct {
	ID     digest.Digest `json:"id"`
	Domain string        `json:"domain,omitempty"`
	// Its claims that have the name of one in the original.
	Claims []Claim `json:"claims" jsonschema:"minItems=1"`
}

// The directions of a replicated claim.
const (
	Same     = "same"
	Opposite = "opposite"
	Neither  = "neither"
)

// A Claim is a claim as recomputed from the signer's own runs.
type Claim struct {
	Name   string `json:"name"`
	Metric string `json:"metric"`
	// The two arms, and how many points each has.
	Arms []string `json:"arms"`
	N    []int    `json:"n"`
	// How the sign of the estimate compares with the original's.
	Direction string `json:"direction" jsonschema:"enum=same,enum=opposite,enum=neither"`
	// The first arm less the second, and its interval.
	Estimate float64 `json:"estimate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
	Verdict  string  `json:"verdict"`
	// The digests of the data sets that its runs used.
	Data []digest.Digest `json:"data,omitempty"`
}

// Sign returns a receipt for the artifact with this ID, and only one that [Read] accepts.
func Sign(id digest.Digest, p Predicate, key ssh.Signer) ([]byte, error) {
	statement, err := state(id, p)
	if err != nil {
		return nil, err
	}
	signature, err := sshsig.Sign(bytes.NewReader(statement), key, sshsig.HashSHA512, Namespace)
	if err != nil {
		return nil, fmt.Errorf("the key did not sign: %w", err)
	}
	receipt, err := manifest.Encode(File{manifest.Format, string(statement), string(sshsig.Armor(signature))})
	if err != nil {
		return nil, err
	}
	if _, err := Read(bytes.NewReader(receipt)); err != nil {
		return nil, fmt.Errorf("nothing was written, since a reader would say that the receipt %w", err)
	}
	return receipt, nil
}

// state returns the text to sign. Of a great many reruns it keeps only the counts.
func state(id digest.Digest, p Predicate) ([]byte, error) {
	statement, err := manifest.Encode(Statement{
		Type: StatementType, Subject: []Subject{{"SHA256SUMS", SubjectDigest{id.Encoded()}}},
		PredicateType: "urn:artifact:receipt:1", Predicate: p,
	})
	// Quoting it in the receipt can double its size.
	if rerun := p.Execution.Rerun; len(statement) > maxSize/2 && rerun != nil && rerun.Runs != nil {
		counts := *rerun
		counts.Runs, p.Execution.Rerun = nil, &counts
		return state(id, p)
	}
	return statement, err
}

// A Receipt is a statement whose signature holds.
type Receipt struct {
	// ID is the artifact that it speaks of.
	ID  digest.Digest
	Key ssh.PublicKey
	Predicate
}

// Fingerprint names the key as ssh-keygen -l does.
func (r *Receipt) Fingerprint() string { return ssh.FingerprintSHA256(r.Key) }

// maxSize is the largest receipt that is read.
const maxSize = 1 << 20

// Read reads a receipt and checks its signature. Its error reads on from the file's name.
func Read(in io.Reader) (*Receipt, error) {
	data, err := io.ReadAll(io.LimitReader(in, maxSize+1))
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w", err)
	} else if len(data) > maxSize {
		return nil, fmt.Errorf("is no receipt: it is larger than %d MiB", maxSize>>20)
	}
	var f File
	if err := manifest.Decode("", text.Decode(data), "receipt", &f); err != nil {
		return nil, errors.New(err.Error())
	}
	signature, err := sshsig.Unarmor([]byte(f.Signature))
	if err != nil {
		return nil, fmt.Errorf("has no SSH signature: %w", err)
	}
	if signature.Namespace != Namespace {
		return nil, fmt.Errorf("was not signed in the namespace %s", Namespace)
	}
	if err := sshsig.Verify(strings.NewReader(f.Statement), signature, signature.PublicKey, signature.HashAlgorithm, Namespace); err != nil {
		return nil, errors.New("was changed after it was signed")
	}
	var s Statement
	if err := manifest.Decode("", []byte(f.Statement), "statement", &s); err != nil {
		return nil, errors.New(err.Error())
	}
	return &Receipt{digest.NewDigestFromEncoded(digest.SHA256, s.Subject[0].Digest.SHA256), signature.PublicKey, s.Predicate}, nil
}
