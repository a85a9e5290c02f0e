package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/storage"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// The other stored formats have their samples in tests/promises.
func TestAStoredSubmissionKeepsOpening(t *testing.T) {
	const sample = "testdata/submission-v1.json"
	s := testenv.Must(loadSubmission(t.Context(), storage.Local{}, sample))
	text := testenv.Must(os.ReadFile(sample))
	var got, want map[string]any
	testenv.OK(t, errors.Join(json.Unmarshal(testenv.Must(json.Marshal(s)), &got), json.Unmarshal(text, &want)))
	testenv.Equal(t, got, want)
	j := &job{settings: s.Settings}
	j.setOptions(storage.Local{}, 1)
	testenv.Equal(t, j.transfer.Merge, s.Settings.Merge)
	for _, name := range []string{
		"Resume", "Restart", "DryRun", "Rejects", "MaxRejects", "ReadWorkers", "Workers", "BatchSize",
	} {
		testenv.Equal(t, reflect.ValueOf(j.opts).FieldByName(name).Interface(),
			reflect.ValueOf(s.Settings).FieldByName(name).Interface())
	}
	testenv.Equal(t, testenv.Must(s.parse(func(string) (string, bool) { return "set", true })).To.String(),
		"neo4j://graph/shop")

	later := t.TempDir() + "/later.json"
	testenv.OK(t, os.WriteFile(later, bytes.Replace(text, []byte(`"version":1`), []byte(`"version":99`), 1), 0o644))
	_, err := loadSubmission(t.Context(), storage.Local{}, later)
	testenv.Fails(t, err, "has version 99", "use a later cypherframe")
}
