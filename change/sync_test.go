package change_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"

	"github.com/cypherframe/cypherframe/change"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestMain(m *testing.M) { Main(m) }

// numbers gives a node for each number up to its limit.
type numbers struct {
	limit int
	done  []int
}

func (*numbers) Name() string { return "numbers" }

func (n *numbers) Follow(_ context.Context, session *change.Session) (err error) {
	last, _ := strconv.Atoi(session.Position)
	for i := last + 1; err == nil; i++ {
		b := &change.Batch{Position: strconv.Itoa(min(i, n.limit)), Phase: change.Following, CaughtUp: i >= n.limit}
		if i <= n.limit {
			b.Events = []*change.Event{
				{Op: change.Created, ID: b.Position, After: &change.Image{}, Transaction: int64(i)},
			}
			b.Done = func(ctx context.Context) error {
				n.done = append(n.done, i)
				return ctx.Err()
			}
		}
		err = session.Deliver(b)
	}
	return err
}

type memory struct {
	position, ids string
	fault         func(*change.Batch) error
}

func (*memory) Name() string { return "memory" }

func (m *memory) Open(context.Context, *change.Session) (string, error) { return m.position, nil }

func (m *memory) Apply(_ context.Context, b *change.Batch) error {
	if err := m.fault(b); err != nil {
		return err
	}
	for _, e := range b.Events {
		m.ids += e.ID
	}
	m.position = b.Position
	return nil
}

func TestAnOutageIsWaitedOut(t *testing.T) {
	from := &numbers{limit: 5}
	failures := 0
	outages := 0
	to := &memory{fault: func(b *change.Batch) error {
		if b.Position == "3" && failures < 2 {
			failures++
			return fmt.Errorf("memory is %w", change.ErrUnavailable)
		}
		return nil
	}}
	report, err := change.Sync(t.Context(), from,
		to, change.Options{Once: true, Progress: func(r change.Report) { outages += min(len(r.Outage), 1) }})
	OK(t, err)
	Equal(t, fmt.Sprint(to.ids, from.done, outages, report.Transactions, report.Outage), "12345[1 2 3 4 5] 2 5")
}

func TestAStopEndsTheBatchThatWasApplied(t *testing.T) {
	for _, once := range []bool{false, true} {
		ctx, stop := context.WithCancel(t.Context())
		from := &numbers{limit: 5}
		to := &memory{fault: func(b *change.Batch) error {
			err := ctx.Err()
			if b.Position == "2" {
				stop()
			}
			return err
		}}
		_, err := change.Sync(ctx, from, to, change.Options{Once: once})
		Equal(t, errors.Is(err, context.Canceled), once)
		Equal(t, fmt.Sprint(to.ids, from.done), "12[1 2]")
	}
}

func TestARejectIsSetAsideBeforeThePositionPassesIt(t *testing.T) {
	to := &memory{fault: func(b *change.Batch) error {
		if len(b.Events) > 0 && b.Position == "2" {
			return change.Rejects{b.Events[0].Reject("it is even")}
		}
		return nil
	}}
	for _, keep := range []func(context.Context, []change.Reject) error{
		nil, func(context.Context, []change.Reject) error { return errors.New("the disk is full") },
	} {
		_, err := change.Sync(t.Context(), &numbers{limit: 3}, to, change.Options{Once: true, Rejects: keep})
		Fails(t, err, "node 2 was created, but it is even")
		Equal(t, to.position, "1")
	}
	report := Must(change.Sync(t.Context(), &numbers{limit: 3}, to,
		change.Options{Once: true, Rejects: func(context.Context, []change.Reject) error { return nil }}))
	Equal(t, fmt.Sprint(to.ids, report.Rejected), "131")
}

// rounds is a comparison that finds the same node each time, and a second one from its third round on.
type rounds struct{ numbers }

func (*rounds) Follow(_ context.Context, session *change.Session) (err error) {
	for i := 0; i < 5 && err == nil; i++ {
		events := []*change.Event{{Op: change.Created, ID: "1", After: &change.Image{}}}
		if i >= 2 {
			events[0].Op, events[0].Before = change.Updated, &change.Image{}
			events = append(events, &change.Event{Op: change.Created, ID: "2", After: &change.Image{}})
		}
		err = session.Deliver(&change.Batch{Events: events, Phase: change.Copying, CaughtUp: true})
	}
	return err
}

func TestARejectThatEachRoundFindsIsReportedOnce(t *testing.T) {
	to := &memory{fault: func(b *change.Batch) error {
		if len(b.Events) > 0 {
			return change.Rejects{b.Events[0].Reject("it is unwanted")}
		}
		return nil
	}}
	told := ""
	keep := func(_ context.Context, all []change.Reject) error {
		told += all[0].Event.ID
		return nil
	}
	report := Must(change.Sync(t.Context(), &rounds{}, to, change.Options{Rejects: keep}))
	Equal(t, fmt.Sprint(told, " ", report.Rejected), "12 2")
}
