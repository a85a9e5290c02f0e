package kafka_test

import (
	"bytes"
	"encoding/binary"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/connectors/cdc"
	"github.com/cypherframe/cypherframe/connectors/kafka"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
	"github.com/cypherframe/cypherframe/tests/kit/testsync"
)

// policed has the broker refuse a topic with a size of its own, and gives that refusal the code of a policy's.
type policed struct {
	net.Conn
	topic    string
	refusals *atomic.Int32
}

func (p policed) Write(request []byte) (int, error) {
	if kmsg.Key(binary.BigEndian.Uint16(request[4:])) == kmsg.CreateTopics {
		request = bytes.ReplaceAll(request, []byte(".bytes"), []byte(".wrong"))
	}
	return p.Conn.Write(request)
}

func (p policed) Read(answer []byte) (int, error) {
	n, err := p.Conn.Read(answer)
	noID := make([]byte, 16)
	refusal := binary.BigEndian.AppendUint16(noID, uint16(kerr.InvalidConfig.Code))
	if at := bytes.Index(answer[:n], refusal); at >= 0 && bytes.Contains(answer[:n], []byte(p.topic)) {
		binary.BigEndian.PutUint16(answer[at+len(noID):], uint16(kerr.PolicyViolation.Code))
		p.refusals.Add(1)
	}
	return n, err
}

func TestABrokersPolicyDecidesTheSizeOfRecords(t *testing.T) {
	t.Parallel()
	topic := testsync.NewTopic(t)
	to := sink(t, topic, kafka.SinkOptions{})
	var refusals atomic.Int32
	kafka.Wrap(to, func(conn net.Conn) net.Conn { return policed{conn, topic.Name, &refusals} })
	from := testsync.Ports()
	from.Events[0].After.Properties["text"] = strings.Repeat("x", 2<<20)
	_, err := testsync.Once(t, from, to, change.Options{})
	Fails(t, err, "takes 1,048,588")
	Equal(t, refusals.Load(), 2)
	Must(testsync.Once(t, testsync.Ports(), to, change.Options{}))
	Equal(t, len(topic.Records("")), 3)
}

func TestARefusedTopicLeavesNoTrigger(t *testing.T) {
	g := testsync.Source(t)
	topic := testsync.NewTopic(t)
	g.Raw(t, "CREATE (:Port)")
	topic.Create("-compact", 1, map[string]*string{"cleanup.policy": new("compact")})
	to := sink(t, topic, kafka.SinkOptions{Routes: map[string]string{"Port": topic.Name + "-compact"}})
	from := Must(cdc.NewSource(t.Context(), g.DB, cdc.SourceOptions{Capture: cdc.Trigger}))
	_, err := testsync.Once(t, from, to, change.Options{})
	Fails(t, err, "would lose records with cleanup.policy=compact")
	g.Has(t, "MATCH (n:_Cypherframe) RETURN n")
	g.Has(t, "CALL apoc.trigger.list() YIELD name RETURN name")
	Equal(t, produce(t, g, cdc.Trigger, sink(t, topic, kafka.SinkOptions{})).Events(), 1)
}

func TestAConsumerWaitsForItsTopic(t *testing.T) {
	c := newConsumer(t, cdc.SourceID)
	c.Warn = func(text string) {
		Says(t, []string{text}, "has no topic "+c.topic.Name)
		c.topic.Create("", 1, nil)
		c.topic.Send(0, port(1, "created", "1", "", `{"code": 1}`))
	}
	Equal(t, c.consume().Events(), 1)
}
