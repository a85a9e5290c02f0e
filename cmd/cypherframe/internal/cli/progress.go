package cli

import (
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// meter shows progress on standard error: a bar on a terminal, and elsewhere a line now and then.
type meter struct {
	console
	terminal bool
	due      time.Time

	bars *mpb.Progress
	bar  *mpb.Bar
	step string
}

const (
	// A job that ends sooner than this shows nothing.
	barDelay     = 300 * time.Millisecond
	lineInterval = 10 * time.Second
)

func (c console) meter() *meter {
	if terminalWidth(c.err) > 0 {
		return &meter{console: c, terminal: true, due: time.Now().Add(barDelay)}
	}
	return &meter{console: c, due: time.Now().Add(lineInterval)}
}

func counts(done, total int64) string {
	if total <= 0 {
		return value.Count(done, "")
	}
	return value.Count(done, "") + " of " + value.Count(total, "")
}

func (m *meter) show(p graph.Progress) {
	if time.Now().Before(m.due) {
		return
	}
	if !m.terminal {
		m.due = time.Now().Add(lineInterval)
		m.logf("%s: %s", p.Step, counts(p.Done, p.Total))
		return
	}
	if p.Step != m.step {
		m.clear()
		m.step = p.Step
		m.bars = mpb.New(mpb.WithOutput(m.err), mpb.WithWidth(40))
		m.bar = m.bars.AddBar(0, mpb.PrependDecorators(decor.Name(p.Step)), mpb.AppendDecorators(
			decor.Any(func(s decor.Statistics) string { return counts(s.Current, s.Total) + "  " }),
			decor.Elapsed(decor.ET_STYLE_GO)))
	}
	m.bar.SetTotal(p.Total, false)
	m.bar.SetCurrent(p.Done)
}

// clear takes the bar away, so that other text can follow.
func (m *meter) clear() {
	if m.bars != nil {
		m.bar.Abort(true)
		m.bars.Wait()
		m.bars = nil
		m.step = ""
	}
}
