package cli

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"maps"
	"os"

	"github.com/cypherframe/cypherframe/change"
	"github.com/cypherframe/cypherframe/internal/base/value"
)

// rejectSum tells one rejected event from another.
type rejectSum = [sha256.Size]byte

// appendRejects adds a line of JSON to a file for each event that a sync sets aside, unless an earlier run has.
func appendRejects(name string) eventRejects {
	var earlier map[rejectSum]bool
	return func(_ context.Context, rejects []change.Reject) error {
		if earlier == nil {
			earlier = readRejects(name)
		}
		var lines []byte
		for _, r := range rejects {
			spelled := []byte(value.Text(rejectJSON(r)))
			if !earlier[rejectKey(spelled)] {
				lines = append(append(lines, spelled...), '\n')
			}
		}
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
		if err != nil {
			return err
		}
		_, err = file.Write(lines)
		return errors.Join(err, file.Sync(), file.Close())
	}
}

// readRejects gives the keys of a file's lines. What it cannot read is at worst added again.
func readRejects(name string) map[rejectSum]bool {
	keys := map[rejectSum]bool{}
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() { // a pipe would never end
		return keys
	}
	file, err := os.Open(name)
	if err != nil {
		return keys
	}
	defer closeQuietly(file)
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return keys
		}
		keys[rejectKey(line)] = true
	}
}

// rejectKey leaves out what may differ when a comparison finds the same entity again.
func rejectKey(line []byte) rejectSum {
	var fields map[string]json.RawMessage
	if json.Unmarshal(line, &fields) != nil {
		return sha256.Sum256(line)
	}
	if after := string(fields["after"]); after != "" && after != "null" {
		delete(fields, "operation")
		delete(fields, "before")
		delete(fields, "cause")
	}
	kept, _ := json.Marshal(fields) // they have just been read as JSON
	return sha256.Sum256(kept)
}

func rejectJSON(r change.Reject) map[string]any {
	line := map[string]any{"cause": r.Cause}
	if r.Origin != nil {
		line["origin"] = r.Origin.String()
	}
	e := r.Event
	if e == nil {
		return line
	}
	maps.Copy(line, map[string]any{
		"operation": string(e.Op), "id": e.ID, "transaction": e.Transaction,
		"before": imageJSON(e.Before), "after": imageJSON(e.After),
	})
	if e.Type != "" {
		maps.Copy(line, map[string]any{"type": e.Type, "source_id": e.Source.ID, "target_id": e.Target.ID})
	}
	return line
}

func imageJSON(image *change.Image) any {
	if image == nil {
		return nil
	}
	return map[string]any{"labels": value.Strings(image.Labels), "properties": image.Properties}
}
