package content

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
)

// Checksum gives the SHA-256 of a file, as sha256sum spells it.
func Checksum(ctx context.Context, file io.ReaderAt, size int64) (string, error) {
	const step = 8 << 20
	hash := sha256.New()
	buffer := make([]byte, min(size+1, step))
	for at := int64(0); at < size; at += step {
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
		if _, err := io.CopyBuffer(hash, io.NewSectionReader(file, at, min(size-at, step)), buffer); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// Sum gives one checksum for several texts.
func Sum(texts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", texts)))
}
