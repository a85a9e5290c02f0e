package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/cypherframe/cypherframe/internal/base/retry"
)

// This file looks up, makes and reads topics.

// describe gives nil for a topic that is not there.
func (c *cluster) describe(ctx context.Context, topic string) (*kadm.TopicDetail, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	all, err := kadm.NewClient(c.client).ListTopics(ctx, topic)
	detail := all[topic]
	switch {
	case err != nil:
		return nil, c.explain(err)
	case errors.Is(detail.Err, kerr.UnknownTopicOrPartition):
		return nil, nil
	}
	return &detail, c.explain(detail.Err)
}

// largestRecord is the limit of the topics that we make. It is above the broker's usual one, since
// an update has two images.
const largestRecord = 16 << 20

// largestBatch bounds what a producer has compressed together.
const largestBatch = 256 << 20

// ensure makes a topic unless it is there, and gives the most bytes that a record may have.
func (c *cluster) ensure(
	ctx context.Context, topic string, partitions int32, settings map[string]*string,
) (limit int, _ error) {
	limit, err := c.inspect(ctx, topic, partitions, settings)
	if err != nil || limit > 0 {
		return limit, err
	}
	tuned := maps.Clone(settings)
	tuned["max.message.bytes"] = new(strconv.Itoa(largestRecord))
	err = c.create(ctx, topic, partitions, tuned)
	if !errors.Is(err, kerr.PolicyViolation) && !errors.Is(err, kerr.InvalidConfig) {
		return largestRecord, err
	}
	// A hosted broker has its own bounds on the sizes of records and segments.
	maps.DeleteFunc(tuned, func(name string, _ *string) bool { return name != "cleanup.policy" })
	err = c.create(ctx, topic, partitions, tuned)
	if err != nil {
		return 0, err
	}
	limit, err = c.inspect(ctx, topic, partitions, settings)
	return cmp.Or(limit, usualRecord), err
}

// usualRecord is the limit of a topic that does not tell its own.
const usualRecord = 1 << 20

// inspect is ensure that makes nothing. It gives 0 for a topic that is not there.
func (c *cluster) inspect(
	ctx context.Context, topic string, partitions int32, settings map[string]*string,
) (limit int, _ error) {
	detail, err := c.describe(ctx, topic)
	if err != nil || detail == nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	limit = usualRecord
	found, _ := kadm.NewClient(c.client).DescribeTopicConfigs(ctx, topic)
	for _, resource := range found {
		for _, setting := range resource.Configs {
			got := setting.MaybeValue()
			want := settings[setting.Key]
			if n, err := strconv.Atoi(got); err == nil && setting.Key == "max.message.bytes" {
				limit = min(n, largestRecord)
			}
			if setting.Key == "cleanup.policy" && want != nil && *want != got {
				return 0, fmt.Errorf("the topic %s would lose records with cleanup.policy=%s: set it to %s",
					topic, got, *want)
			}
		}
	}
	if partitions == 2 && len(detail.Partitions) < 2 {
		return 0, fmt.Errorf("the topic %s needs two partitions", topic)
	}
	return limit, nil
}

// create waits until the topic is served, since a broker hears of it only after the controller has answered.
func (c *cluster) create(ctx context.Context, topic string, partitions int32, settings map[string]*string) error {
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := kadm.NewClient(c.client).CreateTopic(limited, partitions, -1, settings, topic)
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return fmt.Errorf("make the topic %s: %w", topic, c.explain(err))
	}
	return retry.Do(ctx, requestTimeout, kerr.IsRetriable, func() (err error) {
		for p := int32(0); p < partitions && err == nil; p++ {
			_, _, err = c.bounds(ctx, topic, p)
		}
		return err
	})
}

// bounds gives the first offset of a partition, and the one after its last committed record.
func (c *cluster) bounds(ctx context.Context, topic string, partition int32) (first, end int64, _ error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	admin := kadm.NewClient(c.client)
	offset := func(all kadm.ListedOffsets, err error) (int64, error) {
		one, listed := all.Lookup(topic, partition)
		if !listed {
			one.Err = kerr.UnknownTopicOrPartition
		}
		return one.Offset, c.explain(cmp.Or(err, one.Err))
	}
	first, err := offset(admin.ListStartOffsets(ctx, topic))
	if err == nil {
		end, err = offset(admin.ListCommittedOffsets(ctx, topic))
	}
	if err != nil {
		return 0, 0, err
	}
	return first, end, nil
}

// reader gives a client that yields a partition's committed records. It also yields the marks
// that end transactions, without which it could not tell that it has reached the end.
func (c *cluster) reader(topic string, partition int32, offset int64) (*kgo.Client, error) {
	return c.newClient(
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic: {partition: kgo.NewOffset().At(offset)}}),
		kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords(), kgo.FetchMaxBytes(4<<20),
		kgo.MaxDecompressBatchBytes(largestBatch),
	)
}

// read calls each with the committed records from one offset up to another.
func (c *cluster) read(
	ctx context.Context, topic string, partition int32, from, end int64, each func(*kgo.Record) error,
) error {
	client, err := c.reader(topic, partition, from)
	if err != nil {
		return err
	}
	defer client.Close()
	for from < end {
		limited, cancel := context.WithTimeout(ctx, requestTimeout)
		fetched := client.PollFetches(limited)
		cancel()
		if fetched.Err() != nil {
			return c.explain(fetched.Err())
		}
		for r := range fetched.RecordsAll() {
			from = r.Offset + 1
			if r.Offset >= end || r.Attrs.IsControl() {
				continue
			}
			if err := each(r); err != nil {
				return err
			}
		}
	}
	return nil
}
