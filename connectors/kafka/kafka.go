// Package kafka carries change events through a Kafka topic. docs/guides/kafka.md has the rules.
//
// It writes the JSON of Neo4j Streams. It reads that, and the CDC JSON of the Neo4j Connector for Kafka.
package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/address"
)

const (
	urlForm = "write the URL as kafka://HOST:PORT/TOPIC, or with kafka+s for TLS; after a ? it takes sasl=plain, " +
		"scram-sha-256 or scram-sha-512, and broker=HOST:PORT"
	// requestTimeout is how long a request may take before it counts as an outage.
	requestTimeout = 10 * time.Second
)

// cluster is what a location says, and the id that its brokers give.
type cluster struct {
	address, topic, id string
	options            []kgo.Opt
	// client is that of a session, through which it looks up and makes topics.
	client *kgo.Client
}

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]+$`)

func checkTopic(name string) error {
	if !topicName.MatchString(name) || len(name) > 230 {
		return fmt.Errorf("%q cannot name a topic: use up to 230 letters, digits, dots, dashes and underscores", name)
	}
	return nil
}

func parse(at graph.Location) (*cluster, error) {
	u, ok := address.Parse(at.URL)
	if !ok || !u.Is("kafka") || checkTopic(u.Name("")) != nil {
		return nil, errors.New(urlForm)
	}
	c := &cluster{address: u.HostPort("9092"), topic: u.Name("")}
	query := u.Settings
	c.options = []kgo.Opt{
		kgo.SeedBrokers(append([]string{c.address}, query["broker"]...)...), kgo.ClientID("cypherframe"),
		kgo.DisableClientMetrics(), kgo.MetadataMinAge(250 * time.Millisecond),
	}
	user, password := u.Login(at.User, at.Password)
	mechanism := map[string]sasl.Mechanism{
		"plain":         plain.Auth{User: user, Pass: password}.AsMechanism(),
		"scram-sha-256": scram.Auth{User: user, Pass: password}.AsSha256Mechanism(),
		"scram-sha-512": scram.Auth{User: user, Pass: password}.AsSha512Mechanism(),
	}[strings.ToLower(cmp.Or(query.Get("sasl"), "plain"))]
	wantsLogin := query.Has("sasl") || password != ""
	query.Del("sasl")
	query.Del("broker")
	switch {
	case mechanism == nil || len(query) > 0:
		return nil, errors.New(urlForm)
	case wantsLogin && (user == "" || password == ""):
		return nil, errors.New("a login to Kafka needs a user and a password: " +
			"set CYPHERFRAME_FROM_USER and CYPHERFRAME_FROM_PASSWORD, or the same with TO")
	case wantsLogin:
		c.options = append(c.options, kgo.SASL(mechanism))
	}
	secure, err := u.TLS(at.CAFile)
	if secure != nil {
		c.options = append(c.options, kgo.DialTLSConfig(secure))
	}
	return c, err
}

// connect does not retry, so that a wrong address or login shows at once.
func connect(ctx context.Context, at graph.Location) (*cluster, error) {
	c, err := parse(at)
	if err != nil {
		return nil, err
	}
	client, err := c.newClient(kgo.RequestRetries(0))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	metadata, err := kadm.NewClient(client).BrokerMetadata(ctx)
	advice := "check the host and the port, and whether it needs TLS (kafka+s://) or a login"
	switch {
	case err == nil:
		c.id = metadata.Cluster
		return c, nil
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return nil, fmt.Errorf("the broker at %s refused the user or the password", c.address)
	case errors.Is(err, kerr.UnsupportedSaslMechanism) || errors.Is(err, kerr.IllegalSaslState):
		advice = "it takes no login on this port, or another kind: see ?sasl="
	case errors.As(err, new(*tls.CertificateVerificationError)):
		advice = "name its authority's PEM file in CYPHERFRAME_FROM_CA_FILE or CYPHERFRAME_TO_CA_FILE"
	}
	return nil, fmt.Errorf("cannot reach Kafka at %s: %w: %s", c.address, err, advice)
}

func (c *cluster) newClient(more ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(more, c.options...)...)
}

// name holds at any address.
func (c *cluster) name() string { return fmt.Sprintf("topic %s (%s)", c.topic, c.id) }

// explain takes an error of the client's. All but a broker's firm refusal is an outage.
func (c *cluster) explain(err error) error {
	if huge, ok := errors.AsType[*kgo.ErrDecompressTooLarge](err); ok {
		return fmt.Errorf("the records of %s from offset %d unpack to more than %d MiB: "+
			"have their producer send smaller batches", huge.Topic, huge.Offset, largestBatch>>20)
	}
	refusal, _ := errors.AsType[*kerr.Error](err)
	switch refusal {
	case kerr.ProducerFenced:
		return change.ErrTakenOver
	case nil, kerr.InvalidProducerEpoch, kerr.InvalidTxnState, kerr.UnknownProducerID, kerr.InvalidProducerIDMapping,
		kerr.TransactionAbortable, kerr.OperationNotAttempted, kerr.ConcurrentTransactions, kerr.UnknownServerError,
		kerr.OffsetOutOfRange, kerr.BrokerNotAvailable:
	default:
		if !refusal.Retriable {
			return fmt.Errorf("the broker at %s refuses: %w", c.address, err)
		}
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("the broker at %s is %w: %w", c.address, change.ErrUnavailable, err)
}
