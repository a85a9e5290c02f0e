package search_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// serverless makes the real server act as Elastic's documentation says that Serverless does, with
// vectors in long and short.
func (s *setup) serverless() {
	vector := regexp.MustCompile(`"(long|short)":\[[^\]]*\]`)
	number := regexp.MustCompile(`[\d.]+`)
	const ask = `"_source":{"exclude_vectors":false},`
	asked := false
	s.proxy(false, func(w http.ResponseWriter, r *http.Request, body []byte, pass http.Handler) bool {
		switch {
		case r.Method == http.MethodPut && bytes.Contains(body, []byte(`"settings"`)):
			w.WriteHeader(http.StatusBadRequest)
			_, _ = io.WriteString(w,
				`{"error": {"type": "illegal_argument_exception", "reason": "not in serverless mode"}}`)
			return true
		case strings.HasSuffix(r.URL.Path, "/_field_caps"):
			_, _ = io.WriteString(w, `{"fields": {"short": {"dense_vector": {}}, "exact": {"float": {}}}}`)
			return true
		case strings.HasSuffix(r.URL.Path, "/_search"):
			asked = bytes.Contains(body, []byte(ask))
			body = bytes.Replace(body, []byte(ask), nil, 1)
			r.Body = io.NopCloser(bytes.NewReader(body))
			r.ContentLength = int64(len(body))
		case r.URL.Path != "/_search/scroll":
			return false
		}
		answer := httptest.NewRecorder()
		pass.ServeHTTP(answer, r)
		w.WriteHeader(answer.Code)
		_, _ = io.WriteString(w, vector.ReplaceAllStringFunc(answer.Body.String(), func(field string) string {
			if !asked {
				return `"gone":null`
			}
			return number.ReplaceAllStringFunc(field, func(text string) string {
				return strconv.FormatFloat(Must(json.Number(text).Float64()), 'e', -1, 32)
			})
		}))
		return true
	})
}

func TestElasticServerless(t *testing.T) {
	Long(t)
	s := newSetup(t, "")
	s.serverless()
	s.from.Raw(t, "CREATE (:A {long: [i IN range(1, 128) | i / 7.0], short: [1 / 3.0, 2 / 3.0], exact: [0.1]})")
	s.sync()
	for name, changed := range map[string]string{
		"long": "n.long[..127] + 18.2858", "short": "[0.33334, 2 / 3.0]", "exact": "[0.1000000001]",
	} {
		s.from.Raw(t, "MATCH (n:A) SET n."+name+" = "+changed)
		Says(t, []string{s.verify(true).String()}, `the field "`+name+`" differs`)
		Says(t, []string{s.verify(false).String()}, "no difference")
	}
}
