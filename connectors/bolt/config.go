package bolt

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"

	"github.com/cypherframe/cypherframe/internal/base/address"
)

// Config says where a database is and how to log in. With no password, token or ticket, there is no login.
type Config struct {
	// URL is neo4j://host:7687 for routing, or bolt://host:7687 for one server.
	// Add +s to the scheme for TLS, or +ssc for TLS with any certificate.
	// It may carry the next three: neo4j://user:password@host/database.
	URL string
	// User is "neo4j" unless set.
	User     string
	Password string
	// Database is the user's home database unless set.
	Database string

	// BearerToken logs in through single sign-on, instead of a password.
	BearerToken string
	// KerberosTicket, in Base64, logs in through Kerberos, instead of a password.
	KerberosTicket string

	// CAFile names a PEM file of the authorities to trust, instead of the system's.
	CAFile string

	// ConnectTimeout bounds Open, and each later connection. A server that is silent for four times as long counts as
	// lost. It is 10 seconds unless set.
	ConnectTimeout time.Duration
	// TransactionTimeout bounds each transaction. It is the server's own unless set.
	TransactionTimeout time.Duration
	// RetryTime is how long a transaction is repeated after transient failures. It is a minute unless set.
	RetryTime time.Duration

	// Logger, if set, gets each retry, and the warnings of each read and write, at the level Warn. It gets no secret.
	Logger *slog.Logger `json:"-"`
}

// ConfigFromEnv reads NEO4J_URI, NEO4J_USERNAME, NEO4J_PASSWORD, NEO4J_DATABASE,
// NEO4J_BEARER_TOKEN, NEO4J_KERBEROS_TICKET and NEO4J_CA_FILE.
func ConfigFromEnv() Config {
	return Config{
		URL:            os.Getenv("NEO4J_URI"),
		User:           os.Getenv("NEO4J_USERNAME"),
		Password:       os.Getenv("NEO4J_PASSWORD"),
		Database:       os.Getenv("NEO4J_DATABASE"),
		BearerToken:    os.Getenv("NEO4J_BEARER_TOKEN"),
		KerberosTicket: os.Getenv("NEO4J_KERBEROS_TICKET"),
		CAFile:         os.Getenv("NEO4J_CA_FILE"),
	}
}

// String gives the address and the database, and no secret.
func (c Config) String() string {
	resolved, u, err := c.resolve()
	if err != nil {
		return "(an invalid URL)"
	}
	return strings.TrimSuffix(u.Scheme+"://"+u.Host+"/"+resolved.Database, "/")
}

// GoString keeps secrets out of %#v.
func (c Config) GoString() string { return "bolt.Config{" + c.String() + "}" }

// Format shows no secret, whatever the verb.
func (c Config) Format(out fmt.State, verb rune) { address.Print(out, verb, c) }

// MarshalJSON gives *** for each secret, and the URL without its login and its query.
func (c Config) MarshalJSON() ([]byte, error) {
	type fields Config
	if c.URL != "" {
		c.URL = address.Public(c.URL, "")
	}
	c.Password = address.Stars(c.Password)
	c.BearerToken = address.Stars(c.BearerToken)
	c.KerberosTicket = address.Stars(c.KerberosTicket)
	return json.Marshal(fields(c))
}

// resolve moves what the URL carries into the fields, where it wins, and fills in the defaults.
// No error quotes the URL: one that does not parse may show its password anywhere.
func (c Config) resolve() (Config, address.URL, error) {
	u, ok := address.Parse(cmp.Or(c.URL, address.DefaultNeo4j))
	if !ok && strings.Contains(c.URL, "://") {
		return c, u, errors.New(
			"the URL is not valid: write it as neo4j://host:7687, and percent-encode any / ? # @ or % in a password")
	}
	if !u.Is("neo4j", "bolt") {
		return c, u, errors.New("the URL must start with neo4j:// or bolt:// (with +s or +ssc for TLS) and name a " +
			"host, as in neo4j://localhost:7687")
	}
	c.User, c.Password = u.Login(cmp.Or(c.User, "neo4j"), c.Password)
	c.Database = u.Name(c.Database)
	c.ConnectTimeout = cmp.Or(c.ConnectTimeout, 10*time.Second)
	u.URL = url.URL{Scheme: u.Scheme, Host: u.HostPort("7687"), RawQuery: u.RawQuery}
	return c, u, nil
}

func (c Config) auth() (neo4j.AuthToken, error) {
	var tokens []neo4j.AuthToken
	if c.Password != "" {
		tokens = append(tokens, neo4j.BasicAuth(c.User, c.Password, ""))
	}
	if c.BearerToken != "" {
		tokens = append(tokens, neo4j.BearerAuth(c.BearerToken))
	}
	if c.KerberosTicket != "" {
		tokens = append(tokens, neo4j.KerberosAuth(c.KerberosTicket))
	}
	if len(tokens) > 1 {
		return neo4j.AuthToken{}, errors.New("give only one of a password, a bearer token and a Kerberos ticket")
	}
	return append(tokens, neo4j.NoAuth())[0], nil
}
