package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// console is the command's standard streams.
type console struct {
	in       io.Reader
	out, err io.Writer
}

// maskSecrets masks every password, and knows those on the command line.
func maskSecrets(text string) string { return address.Mask(text, os.Args...) }

// errorText is for a report in JSON.
func errorText(err error) string {
	if err == nil {
		return ""
	}
	return maskSecrets(respell(err.Error()))
}

// logf writes to standard error what is safe to show: no password in a URL, and nothing that a terminal would act on.
func (c console) logf(format string, args ...any) {
	for line := range strings.Lines(maskSecrets(respell(fmt.Sprintf(format, args...)))) {
		_, _ = fmt.Fprintln(c.err, value.Printable(strings.TrimRight(line, "\r\n"))) // there is nowhere else to tell
	}
}

func (c console) warn(warnings ...string) {
	for _, warning := range warnings {
		c.logf("warning: %s", warning)
	}
}

// print gives a result on standard output.
func (c console) print(result any) error {
	_, err := fmt.Fprintln(c.out, result)
	return err
}

func (c console) printJSON(result any) error {
	encoded, err := encodeJSON(result)
	if err != nil {
		return err
	}
	_, err = c.out.Write(encoded)
	return err
}

// encodeJSON gives one line.
func encodeJSON(v any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return line.Bytes(), err
}

// report prints the account of a job: with --json, always, and with its error; otherwise if it is worth showing.
func (c console) report(report any, failure string, asJSON, worthShowing bool) error {
	if !asJSON {
		if !worthShowing {
			return nil
		}
		if _, ofWrite := report.(*graph.Report); ofWrite { // it has the user's names, and no message
			return c.print(fmt.Sprint(report))
		}
		return c.print(respell(fmt.Sprint(report)))
	}
	encoded, err := encodeJSON(report)
	if err != nil {
		return err
	}
	if failure != "" {
		// Two objects become one, so that the report's keys keep their order.
		more, _ := encodeJSON(map[string]string{"error": failure}) // strings cannot fail
		encoded = slices.Concat(bytes.TrimSuffix(encoded, []byte("}\n")), []byte(","), more[1:])
	}
	_, err = c.out.Write(respellJSON(encoded))
	return err
}

// closedOutput tells that the reader of standard output has gone, as head does once it has enough.
func closedOutput(err error) bool {
	failed, ok := errors.AsType[*fs.PathError](err)
	return ok && failed.Path == os.Stdout.Name() && errors.Is(failed, syscall.EPIPE)
}
