package cli

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/cypherframe/cypherframe/graph"
	"github.com/cypherframe/cypherframe/internal/base/address"
	"github.com/cypherframe/cypherframe/pipeline"
)

// This file makes a submission, and keeps the secrets out of it.

// secretName is for the variables of parameters, of which nothing else tells.
var secretName = regexp.MustCompile(`(?i)password|secret|(^|_)(pass|passwd|pwd|token|credentials?|api_?key)(_|$)`)

// secretsOf gives "" for a pipeline that has none.
func secretsOf(p *pipeline.Pipeline) string {
	locations := []graph.Location{p.From, p.To}
	for _, t := range p.Tables {
		locations = append(locations, t.From, graph.Location{URL: t.File}, graph.Location{URL: t.Output})
	}
	var found []string
	for _, at := range locations {
		found = append(found, at.Password)
		found = append(found, address.Secrets(at.URL)...)
	}
	slices.Sort(found)
	return strings.Join(found, "")
}

// splitVariables sorts this machine's variables into those to send and those that a secret depends
// on. The run tells of any fault.
func (s *submission) splitVariables(shown string) error {
	secrets := func(lookup func(name string) string) (string, error) {
		p, err := pipeline.Parse(shown, s.Text, func(name string) (string, bool) { return lookup(name), true })
		if p == nil {
			return "", err
		}
		return secretsOf(p), nil
	}
	if written, err := secrets(func(string) string { return "" }); err != nil {
		return err
	} else if written != "" {
		return usagef("%s has a password, or a web address with a login or a query, which would be stored with the "+
			"job: write ${NAME} in its place in a pipeline file, and set that on the workers", shown)
	}
	s.Variables = map[string]string{}
	all, _ := secrets(func(name string) string {
		v, set := os.LookupEnv(name)
		if set && s.Copy == nil {
			s.Variables[name] = v
		}
		return v
	})
	for name, v := range s.Variables {
		without, _ := secrets(func(other string) string {
			if other == name {
				return strings.Repeat("0", len(v)+1)
			}
			return os.Getenv(other)
		})
		if without != all || secretName.MatchString(name) {
			delete(s.Variables, name)
			s.Withheld = append(s.Withheld, name)
		}
	}
	return nil
}

func (j *job) fileSubmission(args []string) (*submission, error) {
	shown, text, err := j.text(args[0])
	if err != nil {
		return nil, err
	}
	s := &submission{File: absolute(shown), Text: text}
	return s, s.splitVariables(shown)
}

// copySubmission has variables in the place of the passwords.
func (j *job) copySubmission(args []string) (*submission, error) {
	p := &pipeline.Pipeline{Version: 1, From: graph.Location{URL: args[0]}, To: graph.Location{URL: args[1]}}
	p.Subgraph = j.transfer.Subgraph() // JSON would lose the types of its parameters
	text, err := p.YAML()
	s := &submission{File: absolute("copy"), Text: text, Copy: &j.transfer.Selection}
	if err == nil {
		err = s.splitVariables("the copy")
	}
	if err == nil && secretsOf(p) != "" {
		j.warn(
			"no password goes to the workers: they use their own CYPHERFRAME_FROM_PASSWORD and CYPHERFRAME_TO_PASSWORD")
	}
	return s, err
}
