package frame

import "fmt"

// Select adds Frame.Select as a step.
func (c *Chain) Select(names ...string) *Chain {
	return c.step("Select", func(s *Stream) (*Stream, error) { return s.Select(names...) })
}

// Drop adds Frame.Drop as a step.
func (c *Chain) Drop(names ...string) *Chain {
	return c.step("Drop", func(s *Stream) (*Stream, error) { return s.Drop(names...) })
}

// Rename adds Frame.Rename as a step.
func (c *Chain) Rename(names map[string]string) *Chain {
	return c.step("Rename", func(s *Stream) (*Stream, error) { return s.Rename(names) })
}

// Cast adds Frame.Cast as a step.
func (c *Chain) Cast(types map[string]string) *Chain {
	return c.step("Cast", func(s *Stream) (*Stream, error) { return s.Cast(types) })
}

// FillNull adds Frame.FillNull as a step.
func (c *Chain) FillNull(values map[string]any) *Chain {
	return c.step("FillNull", func(s *Stream) (*Stream, error) { return s.FillNull(values) })
}

// Filter adds Frame.Filter as a step.
func (c *Chain) Filter(condition string) *Chain {
	return c.step("Filter", func(s *Stream) (*Stream, error) { return s.Filter(condition) })
}

// FilterFunc adds Frame.FilterFunc as a step.
func (c *Chain) FilterFunc(keep func(*Row) bool) *Chain {
	return c.step("FilterFunc", func(s *Stream) (*Stream, error) { return s.FilterFunc(keep) })
}

// Derive adds Frame.Derive as a step.
func (c *Chain) Derive(name, expression string) *Chain {
	return c.step("Derive", func(s *Stream) (*Stream, error) { return s.Derive(name, expression) })
}

// DeriveFunc adds Frame.DeriveFunc as a step.
func (c *Chain) DeriveFunc(name string, fn func(*Row) (any, error)) *Chain {
	return c.step("DeriveFunc", func(s *Stream) (*Stream, error) { return s.DeriveFunc(name, fn) })
}

// Explode adds Frame.Explode as a step.
func (c *Chain) Explode(name string) *Chain {
	return c.step("Explode", func(s *Stream) (*Stream, error) { return s.Explode(name) })
}

// Flatten adds Frame.Flatten as a step.
func (c *Chain) Flatten(name string) *Chain {
	return c.step("Flatten", func(s *Stream) (*Stream, error) { return s.Flatten(name) })
}

// Head adds Frame.Head as a step.
func (c *Chain) Head(n int) *Chain {
	return c.step("Head", func(s *Stream) (*Stream, error) { return s.Head(n), nil })
}

// Tail adds Frame.Tail as a step.
func (c *Chain) Tail(n int) *Chain {
	return c.step("Tail", func(s *Stream) (*Stream, error) { return s.Tail(n), nil })
}

// Slice adds Frame.Slice as a step.
func (c *Chain) Slice(offset, length int) *Chain {
	return c.step("Slice", func(s *Stream) (*Stream, error) { return s.Slice(offset, length), nil })
}

// Sample adds Frame.Sample as a step.
func (c *Chain) Sample(n int, seed int64) *Chain {
	return c.step("Sample", func(s *Stream) (*Stream, error) { return s.Sample(n, seed) })
}

// Sort adds Frame.Sort as a step.
func (c *Chain) Sort(by ...string) *Chain {
	return c.step("Sort", func(s *Stream) (*Stream, error) { return s.Sort(by...) })
}

// Distinct adds Frame.Distinct as a step.
func (c *Chain) Distinct(names ...string) *Chain {
	return c.step("Distinct", func(s *Stream) (*Stream, error) { return s.Distinct(names...) })
}

// Top adds Frame.Top as a step.
func (c *Chain) Top(n int, key []string, by ...string) *Chain {
	return c.step("Top", func(s *Stream) (*Stream, error) { return s.Top(n, key, by...) })
}

// Group adds Frame.Group as a step.
func (c *Chain) Group(key []string, aggregates ...Aggregate) *Chain {
	return c.step("Group", func(s *Stream) (*Stream, error) { return s.Group(key, aggregates...) })
}

// ValueCounts adds Frame.ValueCounts as a step.
func (c *Chain) ValueCounts(names ...string) *Chain {
	return c.step("ValueCounts", func(s *Stream) (*Stream, error) { return s.ValueCounts(names...) })
}

// Window adds Frame.Window as a step.
func (c *Chain) Window(opts WindowOptions, values ...Aggregate) *Chain {
	return c.step("Window", func(s *Stream) (*Stream, error) { return s.Window(opts, values...) })
}

// Pivot adds Frame.Pivot as a step.
func (c *Chain) Pivot(key []string, on string, aggregates ...Aggregate) *Chain {
	return c.step("Pivot", func(s *Stream) (*Stream, error) { return s.Pivot(key, on, aggregates...) })
}

// Melt adds Frame.Melt as a step.
func (c *Chain) Melt(opts MeltOptions) *Chain {
	return c.step("Melt", func(s *Stream) (*Stream, error) { return s.Melt(opts) })
}

// Describe adds Frame.Describe as a step.
func (c *Chain) Describe() *Chain { return c.step("Describe", (*Stream).Describe) }

// Join adds Frame.Join as a step. A right side that is a stream goes to a temporary file if it is large.
func (c *Chain) Join(right Tabular, opts JoinOptions) *Chain {
	return c.stepWith("Join", []Tabular{right}, func(s *Stream, others []*Stream) (*Stream, error) {
		return s.join(others[0], opts)
	})
}

// Concat adds Frame.Concat as a step.
func (c *Chain) Concat(others ...Tabular) *Chain {
	return c.stepWith("Concat", others, func(s *Stream, others []*Stream) (*Stream, error) {
		return s.Concat(others...)
	})
}

// stepWith is step for an operation that takes other tables. It closes them if it cannot run.
func (c *Chain) stepWith(verb string, tables []Tabular, operation func(*Stream, []*Stream) (*Stream, error)) *Chain {
	var others []*Stream
	var failed error
	for _, table := range tables {
		other := From(table, nil)
		s, err := other.Stream()
		if err == nil {
			s.inMemory = other.frame != nil
		} else if failed == nil {
			failed = fmt.Errorf("the other table: %w", err)
		}
		others = append(others, s)
	}
	next := c.step(verb, func(s *Stream) (*Stream, error) {
		if failed != nil {
			return s.refuse(failed)
		}
		return operation(s, others)
	})
	if next.err != nil {
		for _, s := range others {
			_ = s.Close() // the first failure is the one to report
		}
	}
	return next
}
