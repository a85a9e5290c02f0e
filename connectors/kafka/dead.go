package kafka

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/graph"
)

// DeadLetters gives a function for change.Options.Rejects. It writes each record as it was to a topic of a location's
// cluster, with the headers cypherframe-cause and cypherframe-origin. An event that had no record
// is written as Streams JSON.
func DeadLetters(
	ctx context.Context, at graph.Location, topic string,
) (func(context.Context, []change.Reject) error, error) {
	if err := checkTopic(topic); err != nil {
		return nil, err
	}
	c, err := connect(ctx, at)
	if err != nil {
		return nil, err
	}
	if topic == c.topic || topic == c.topic+notesSuffix {
		return nil, errors.New("the dead letters need a topic of their own")
	}
	return func(ctx context.Context, rejects []change.Reject) error {
		client, err := c.newClient(kgo.ProducerBatchMaxBytes(4*largestRecord),
			kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.RecordDeliveryTimeout(requestTimeout),
			kgo.AllowIdempotentProduceCancellation())
		if err != nil {
			return err
		}
		defer client.Close()
		own := *c // calls may overlap
		own.client = client
		if _, err := own.ensure(ctx, topic, 1, map[string]*string{}); err != nil {
			return err
		}
		var records []*kgo.Record
		for _, reject := range rejects {
			from, _ := reject.Origin.(origin)
			headers := []kgo.RecordHeader{{Key: "cypherframe-cause", Value: []byte(reject.Cause)}}
			switch {
			case from.Record != nil:
				headers = append(headers, kgo.RecordHeader{Key: "cypherframe-origin", Value: []byte(from.String())})
			case reject.Event != nil:
				from.Record = encode(reject.Event, meta{TxID: reject.Event.Transaction, TxEventsCount: 1},
					extras{Phase: change.Following})
			default:
				from.Record = &kgo.Record{}
			}
			records = append(records, &kgo.Record{
				Topic: topic, Key: from.Key, Value: from.Value, Headers: slices.Concat(from.Headers, headers),
			})
		}
		return c.explain(client.ProduceSync(ctx, records...).FirstErr())
	}, nil
}
