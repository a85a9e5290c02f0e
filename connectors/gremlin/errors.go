package gremlin

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/diag"
)

// What can be done about a failure.
var (
	errTransient   = errors.New("try again")
	errThrottled   = errors.New("wait, and try again")
	errLost        = errors.New("connect again")
	errTooLarge    = errors.New("ask for less")
	errNotGraphSON = errors.New("the server's reply is not GraphSON")
)

// isAmbiguous finds the failures that mean either a busy server or too large a page.
func isAmbiguous(err error) bool { return errors.Is(err, errThrottled) || errors.Is(err, errLost) }

func mayBeTooLarge(err error) bool { return errors.Is(err, errTooLarge) || isAmbiguous(err) }

// remedies goes by Gremlin Server's status codes, and by those of Cosmos DB.
var remedies = map[int64]error{
	429: errThrottled,
	598: errTooLarge, 1001: errTooLarge, 1003: errTooLarge, 1009: errTooLarge,
	408: errTransient, 449: errTransient, 503: errTransient, 596: errTransient, 1007: errTransient, 1008: errTransient,
}

func (c *client) statusError(r *reply) error {
	const most = 400
	message := strings.Join(strings.Fields(r.message), " ")
	if len(message) > most {
		message = strings.ToValidUTF8(message[:most], "") + "…"
	}
	err := fmt.Errorf("status %d: %s", r.code, message)
	if r.activity != "" {
		err = fmt.Errorf("%w (activity %s)", err, r.activity)
	}
	switch {
	case r.code == 407 && c.password == "" && c.cosmos:
		return errors.New("the account's key is missing: put it in CYPHERFRAME_FROM_PASSWORD")
	case r.code == 407 && c.password == "":
		return errors.New("the server wants a login: set CYPHERFRAME_FROM_USER and CYPHERFRAME_FROM_PASSWORD")
	// The server's own words may repeat the key.
	case (r.code == 401 || r.code == 407) && c.cosmos:
		return errors.New(
			"the key was refused: put the account's primary or read-only key in CYPHERFRAME_FROM_PASSWORD")
	case r.code == 401 || r.code == 407:
		return fmt.Errorf("the user %q or the password was refused", c.user)
	case r.code == 404 && c.cosmos:
		return fmt.Errorf("the account has no database %q, or that has no graph %q; names are case-sensitive: %w",
			c.database, c.graph, err)
	case r.code == 499 && c.graph != "" && strings.Contains(message, "alias"):
		return fmt.Errorf("the server has no traversal source %q", c.graph)
	case r.code == 408 && strings.Contains(message, "GraphTimeoutException"): // the older code for 1009
		return diag.Errorf(errTooLarge, "%w", err)
	case r.code == 599:
		return fmt.Errorf("the server cannot send one of its values as GraphSON, such as a byte[]: "+
			"store it as another type: %w", err)
	case remedies[r.code] != nil:
		return diag.Errorf(remedies[r.code], "%w", err)
	}
	return err
}

func (c *client) unreachable(err error) error {
	advice := "check the host and the port, and whether it needs TLS (gremlin+s://)"
	if c.cosmos && strings.HasPrefix(c.url, "wss:") && !strings.Contains(c.url, ".cosmos.") {
		advice = "check the host and the port; for the emulator, add ?tls=false"
	} else if c.cosmos {
		advice = "check the account's name, that it has the Gremlin API, and that its firewall lets this machine in"
	}
	if cause, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		err = cause
		advice = "name its authority's PEM file in CYPHERFRAME_FROM_CA_FILE"
	} else if cause, ok := errors.AsType[*net.OpError](err); ok {
		err = cause
	} else if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer in %s", c.ConnectTimeout)
	}
	return fmt.Errorf("cannot reach %s: %w: %s", c.url, err, advice)
}
