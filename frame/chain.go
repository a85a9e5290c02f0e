package frame

import (
	"context"
	"errors"
	"fmt"
	"html"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/cypherframe/cypherframe/internal/base/value"
)

// Chain is a table after some steps, or else the first error that they met. Each step gives a new chain, and does
// nothing after an error. Frame or Stream ends it, and a notebook shows its table or its error.
//
// A chain that starts from a frame runs each step at once, and can be used any number of times. One that starts from
// a stream works as the stream's own methods do, and can be continued or ended only once.
type Chain struct {
	header
	frame  *Frame
	stream *Stream
	err    error
	steps  int
}

// Tabular is a *Frame, a *Stream or a *Chain.
type Tabular interface {
	Chain() *Chain
}

// StepError is the failure of a step in a chain. An error of the chain's source is not wrapped in one.
type StepError struct {
	// Step counts from 1, and Verb names its method.
	Step int
	Verb string
	Err  error
}

func (e *StepError) Error() string { return fmt.Sprintf("step %d (%s): %v", e.Step, e.Verb, e.Err) }

// Unwrap gives the cause.
func (e *StepError) Unwrap() error { return e.Err }

// From starts a chain with the results of a read, as in frame.From(csv.Open(ctx, name, options)).
func From(table Tabular, err error) *Chain {
	switch {
	case err != nil:
		return failedChain(err)
	case table == nil:
		return failedChain(errNoFrame)
	}
	return table.Chain()
}

func failedChain(err error) *Chain {
	return &Chain{header: header{arrow: arrow.NewSchema(nil, nil)}, err: err}
}

// Chain starts a chain of steps.
func (f *Frame) Chain() *Chain {
	if f == nil {
		return failedChain(errNoFrame)
	}
	return &Chain{header: f.header, frame: f}
}

// Chain starts a chain of steps, which takes the stream over.
func (s *Stream) Chain() *Chain {
	if err := s.Err(); err != nil {
		return failedChain(err)
	}
	return &Chain{header: s.header, stream: s}
}

// Chain gives the chain itself, so that another can join it.
func (c *Chain) Chain() *Chain {
	if err := c.Err(); err != nil {
		return failedChain(err)
	}
	return c
}

// WorkDir chooses the folder for the temporary files of the later steps, in place of the system's. It is no step.
func (c *Chain) WorkDir(folder string) *Chain {
	return c.allowing(func(a *allowance) { a.folder = folder })
}

// WithContext makes the later steps stop their work on temporary files once the context has ended. It is no step.
func (c *Chain) WithContext(ctx context.Context) *Chain {
	return c.allowing(func(a *allowance) { a.ctx = ctx })
}

// allowing leaves a chain in memory as it is, since that has no temporary files.
func (c *Chain) allowing(change func(*allowance)) *Chain {
	if c.Err() != nil || c.frame != nil {
		return c.Chain()
	}
	s, _ := c.Stream() // there is no error
	change(&s.allowance)
	return &Chain{header: s.header, stream: s, steps: c.steps}
}

var errChainUsed = errors.New("the chain's stream has been used, and can be read only once: " +
	"to use its rows again, keep them in memory with frame.From(chain.Frame())")

// Err gives the first error so far. A stream can still fail while it is read.
func (c *Chain) Err() error {
	if c == nil || c.err == nil && c.frame == nil && c.stream == nil {
		return errors.New("the chain is empty: start it with frame.From, or with the Chain method of a table")
	}
	return c.err
}

// Frame gives the result in memory, or the first error. The chain keeps the frame, and can then be used again.
func (c *Chain) Frame() (*Frame, error) {
	if err := c.Err(); err != nil {
		return nil, err
	}
	if c.frame == nil {
		c.frame, c.err = c.stream.Collect()
		c.stream = nil
	}
	return c.frame, c.err
}

// Stream gives the result for a writer, or the first error. An error that comes up later still names its step.
// The stream carries the error too, so a writer reports it even where a notebook's cell has not looked at it.
func (c *Chain) Stream() (*Stream, error) {
	if err := c.Err(); err != nil {
		return failedStream(err), err
	}
	if c.frame != nil {
		return c.frame.Stream(), nil
	}
	s := c.stream
	c.stream, c.err = nil, errChainUsed
	return s, nil
}

// String gives the result as Frame does, so it reads a stream into memory. It spells the table or the error.
func (c *Chain) String() string {
	f, err := c.Frame()
	if err != nil {
		return "error: " + value.Printable(err.Error())
	}
	return f.String()
}

// HTML is as String, for a notebook.
func (c *Chain) HTML() string {
	f, err := c.Frame()
	if err != nil {
		const start = `<pre role="alert" style="color:#c62828;white-space:pre-wrap">`
		return start + html.EscapeString(c.String()) + "</pre>"
	}
	return f.HTML()
}

func (c *Chain) step(verb string, operation func(*Stream) (*Stream, error)) *Chain {
	in, err := c.Stream()
	if err != nil {
		return failedChain(err)
	}
	number := c.steps + 1
	blame := func(err error) error {
		if err == nil || isEOF(err) || in.failed() { // an earlier step, or the source, has its own name
			return err
		}
		return &StepError{Step: number, Verb: verb, Err: err}
	}
	in.inMemory = c.frame != nil
	out, err := operation(in)
	if err != nil {
		return failedChain(blame(err))
	}
	if out != in {
		next := out.source.Next
		out.source.Next = func() (arrow.Record, error) {
			record, err := next()
			return record, blame(err)
		}
	}
	result := out.Chain()
	if c.frame != nil {
		result = From(out.Collect())
	}
	result.steps = number
	return result
}

// failed tells whether reading the stream has given an error.
func (s *Stream) failed() bool { return s.err != nil && !isEOF(s.err) && !errors.Is(s.err, errClosed) }
