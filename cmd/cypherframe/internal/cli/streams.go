package cli

import (
	"context"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/internal/base/spill"
)

// stdio is the name of standard input and output.
const stdio = "-"

// streams is every storage, and the standard streams under their name.
type streams struct {
	storage.Schemes
	console
	workDir string
	// input is a copy of standard input, because readers seek, and read twice.
	input *spill.File
}

func (s *streams) List(ctx context.Context, name string) ([]string, error) {
	if name == stdio {
		return []string{name}, nil
	}
	return s.Schemes.List(ctx, name)
}

func (s *streams) Open(ctx context.Context, name string) (storage.File, error) {
	if name != stdio {
		return s.Schemes.Open(ctx, name)
	}
	if s.input == nil {
		kept := spill.NewFile(s.workDir, 16<<20)
		copied := make(chan error, 1)
		go func() { // a read of a terminal or a pipe cannot be cancelled
			_, err := io.Copy(kept, s.in)
			copied <- err
		}()
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case err := <-copied:
			s.input = kept
			if err != nil {
				return nil, fmt.Errorf("read standard input: %w", err)
			}
		}
	}
	section, err := s.input.All()
	return stdinCopy{section}, err
}

func (s *streams) Create(ctx context.Context, name string) (storage.Writer, error) {
	if name == stdio {
		return standardOutput{s.out}, nil
	}
	return s.Schemes.Create(ctx, name)
}

func (s *streams) close() {
	if s.input != nil {
		s.input.Close()
	}
}

type stdinCopy struct{ *io.SectionReader }

func (stdinCopy) Close() error { return nil }

type standardOutput struct{ io.Writer }

func (standardOutput) Commit() error { return nil }
func (standardOutput) Abort() error  { return nil }

// terminalWidth is 0 for what is not a terminal.
func terminalWidth(stream any) int {
	file, ok := stream.(*os.File)
	if !ok {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd())) // it fails on anything else
	return max(width, 0)
}
