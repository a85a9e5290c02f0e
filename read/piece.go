package read

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/column"
	"github.com/cypherframe/cypherframe/internal/neo"
)

// piece reads some packs. After a failure or a change of layout it goes on from the first that it lacks, so no row comes twice.
type piece struct {
	scan   *scan
	rows   *rows
	packs  [][]int64
	listed bool
	out    chan<- column.Chunk

	// misfit is set by a pack that needs another layout.
	misfit bool
	// single is set once each pack is one id.
	single bool
}

// A run of huge rows, met by surprise, makes a huge record. The driver takes
// quadratic time to receive one, and its delay is all that we can see of it.
const packPatience = 2 * time.Second

var errHugePack = errors.New("a pack is too large")

func (p *piece) read(ctx context.Context) error {
	if ctx.Err() != nil { // the rows may be those of a piece that failed
		return context.Cause(ctx)
	}
	err := p.transact(ctx)
	if errors.Is(err, errHugePack) {
		p.split()
		err = p.transact(ctx)
	}
	if err != nil || p.rows.Rows() == 0 {
		return err
	}
	return send(ctx, p.out, p.rows.chunk())
}

func (p *piece) split() {
	var singles [][]int64
	for _, pack := range p.packs {
		for i := 0; p.listed && i < len(pack); i++ {
			singles = append(singles, pack[i:i+1])
		}
		for id := pack[0]; !p.listed && id <= pack[1]; id++ {
			singles = append(singles, []int64{id, id})
		}
	}
	p.packs, p.single = singles, true
}

func (p *piece) transact(ctx context.Context) error {
	watched, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	ring := func() { giveUp(errHugePack) }
	if p.single {
		ring = func() {}
	}
	alarm := time.AfterFunc(time.Hour, ring)
	alarm.Stop()
	return p.scan.conn.Read(watched, func(tx *neo.Tx) (err error) {
		for err == nil && len(p.packs) > 0 {
			err = p.query(ctx, tx, alarm)
		}
		if neo.TooLarge(err) && !p.single {
			return neo.Final(errHugePack)
		}
		return neo.AgainIfDeleted(err)
	})
}

// query keeps the alarm set while it waits for a record.
func (p *piece) query(ctx context.Context, tx *neo.Tx, alarm *time.Timer) error {
	p.rows.use(p.scan.layouts.choose(!p.misfit))
	params := maps.Clone(p.scan.params)
	params["_packs"], p.misfit = p.packs, false
	result, err := tx.Run(p.scan.packs(p.listed, p.rows.layout), params)
	if err != nil {
		return err
	}
	alarm.Reset(packPatience)
	_, err = result.Each(func(record []any) error {
		alarm.Stop()
		defer alarm.Reset(packPatience)
		if p.misfit {
			return nil
		}
		fits, err := p.rows.addPack(record[0].([]any))
		if p.misfit = !fits; err != nil || p.misfit {
			return err
		}
		if p.packs = p.packs[1:]; p.rows.Full() {
			return send(ctx, p.out, p.rows.chunk())
		}
		return nil
	})
	alarm.Stop()
	return err
}
