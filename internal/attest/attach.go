package attest

import (
	"bytes"
	"context"
	"fmt"

	"github.com/opencontainers/go-digest"

	"github.com/artifact/artifact/internal/bundle"
	"github.com/artifact/artifact/internal/progress"
)

// Attach adds a receipt to the artifact that it is for, under a name that follows from its bytes.
func Attach(ctx context.Context, artifact string, data []byte) error {
	receipt, err := Read(bytes.NewReader(data))
	if err != nil {
		return fmt.Errorf("the receipt %w", err)
	}
	r, err := bundle.Open(artifact)
	if err != nil {
		return err
	}
	if r.Close(); r.ID != receipt.ID {
		return fmt.Errorf("the receipt is for %s, and %s is %s", receipt.ID, artifact, r.ID)
	}
	name := fmt.Sprintf("receipt-%.12s.json", digest.FromBytes(data).Encoded())
	if err = bundle.Attach(artifact, name, data); err == nil {
		progress.Say(ctx, "Added attestations/%s to %s. Its ID is unchanged.", name, artifact)
	}
	return err
}
