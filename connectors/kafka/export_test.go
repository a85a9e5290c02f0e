package kafka

import (
	"context"
	"net"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// ShortenTopicWait lasts for a test.
func ShortenTopicWait(t *testing.T) {
	usual := topicWait
	topicWait /= 200
	t.Cleanup(func() { topicWait = usual })
}

// Wrap puts something around each of a sink's later connections.
func Wrap(s *Sink, wrap func(net.Conn) net.Conn) {
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return wrap(conn), nil
	}
	s.options = append(s.options, kgo.Dialer(dial))
}
