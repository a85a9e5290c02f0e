package neo

import (
	"errors"
	"reflect"
	"strings"

	"github.com/neo4j/neo4j-go-driver/v5/neo4j"
)

// driverError words an error of the driver for users, and keeps it as the cause.
type driverError struct {
	text  string
	cause error
}

func (e *driverError) Error() string { return e.text }
func (e *driverError) Unwrap() error { return e.cause }

func explain(err error) error {
	if err == nil || errors.As(err, new(*driverError)) {
		return err
	}
	if failure, ok := errors.AsType[*neo4j.Neo4jError](err); ok {
		return &driverError{strings.TrimSpace(failure.Msg) + " (" + failure.Code + ")", err}
	}
	if lost, ok := errors.AsType[*neo4j.ConnectivityError](err); ok {
		return &driverError{"no connection to Neo4j: " + lost.Inner.Error(), err}
	}
	// The driver neither wraps nor exports the error of a worker that waited while another asked a silent router.
	if reflect.TypeOf(err).Name() == "LockTimeoutError" {
		return explain(&neo4j.ConnectivityError{Inner: err})
	}
	return err
}

// Code gives the server's status code for an error, or "".
func Code(err error) string {
	if failure, ok := errors.AsType[*neo4j.Neo4jError](err); ok {
		return failure.Code
	}
	return ""
}

// Is tells whether the server's status code for an error ends in one of the titles.
func Is(err error, titles ...string) bool {
	code := Code(err)
	for _, title := range titles {
		if strings.HasSuffix(code, "."+title) {
			return true
		}
	}
	return false
}

// retryMark overrules what Transient would say of an error.
type retryMark struct {
	error
	transient bool
}

func (v retryMark) Unwrap() error { return v.error }

// Again marks an error as worth another attempt.
func Again(err error) error { return retryMark{err, true} }

// AgainIfDeleted repeats a transaction that met an entity which was deleted just then.
func AgainIfDeleted(err error) error {
	if Is(err, "EntityNotFound") {
		return Again(err)
	}
	return err
}

// Final marks an error as not worth another attempt.
func Final(err error) error { return retryMark{err, false} }

// Transient tells whether the same work may succeed later.
func Transient(err error) bool {
	if v, ok := errors.AsType[retryMark](err); ok {
		return v.transient
	}
	if failure, ok := errors.AsType[*neo4j.Neo4jError](err); ok {
		// A server that shuts down terminates its transactions, and so does an administrator who wants them gone.
		stopping := Is(err, "Terminated", "LockClientStopped") &&
			strings.Contains(failure.Msg, "not currently available")
		return failure.IsRetriable() && !Is(err, "TransactionOutOfMemoryError") || stopping
	}
	return errors.As(err, new(*neo4j.ConnectivityError))
}

// LacksCypher25 tells the refusal of a server that has only the earlier dialect.
func LacksCypher25(err error) bool {
	return Is(err, "ArgumentError", "SyntaxError") && strings.Contains(err.Error(), "25 is not a valid option")
}

// TooLarge tells whether a transaction needed more memory than the server would give.
func TooLarge(err error) bool {
	return Is(err, "MemoryPoolOutOfMemoryError", "TransactionOutOfMemoryError", "TransactionMemoryLimit",
		"OutOfMemoryError")
}

// refused tells whether a failed commit is certain to have changed nothing.
func refused(err error) bool {
	return strings.HasPrefix(Code(err), "Neo.ClientError.") || Is(err, "DeadlockDetected") || TooLarge(err)
}

// Brief shortens a message, in which the server may repeat a huge value.
func Brief(err error) string {
	const most = 400
	if text := err.Error(); len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return err.Error()
}
