package kafka

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/internal/base/limit"
)

// This file keeps what is no event, and so would trip other consumers, in a compacted topic beside the events'.

const (
	formatVersion = 1
	notesSuffix   = ".cypherframe"
)

// The partitions of that topic. Only the last record of each counts.
const (
	positionPartition int32 = iota
	rulesPartition
)

// note is a record of either, as YAML.
type note struct {
	Version  int    `json:"version"`
	Source   string `json:"source"`
	Position string `json:"position"`
	// Owner is the run that has written the position.
	Owner string `json:"owner"`
	// Selection is the options that the topic was begun with.
	Selection string `json:"selection"`
	// Phase is Copying while a copy or its replay goes on. Otherwise the rules hold for the events so far.
	Phase change.Phase `json:"phase"`
	change.Rules
}

func (n note) record(topic string, partition int32) (*kgo.Record, error) {
	n.Version = formatVersion
	text, err := document.Encode(n, false)
	return &kgo.Record{Topic: topic, Partition: partition, Key: []byte("latest"), Value: text}, err
}

// lastNote gives the zero note if there is none. It reads backwards, since compaction lags.
func (c *cluster) lastNote(ctx context.Context, topic string, partition int32) (n note, _ error) {
	first, end, err := c.bounds(ctx, topic, partition)
	var last *kgo.Record
	for width, from := int64(4), end; err == nil && last == nil && from > first; width *= 16 {
		from = max(end-width, first)
		err = c.read(ctx, topic, partition, from, end, func(r *kgo.Record) error {
			last = r
			return nil
		})
	}
	if err != nil || last == nil {
		return n, err
	}
	_, faults, fatal := document.Decode(last.Value, &n, nil)
	if n.Version > formatVersion {
		return n, limit.Newer("the topic "+topic, n.Version, formatVersion)
	}
	if fatal != nil || len(faults) > 0 || n.Version == 0 {
		return n, fmt.Errorf("the topic %s ends with a record that is not ours", topic)
	}
	return n, nil
}
