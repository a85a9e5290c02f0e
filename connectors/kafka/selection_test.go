package kafka

import (
	"testing"

	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// Topics hold these texts, and a sync goes on only if its options give the same.
func TestAStoredSelectionIsStillRead(t *testing.T) {
	for _, c := range []struct {
		opts              SinkOptions
		stored, described string
	}{
		{SinkOptions{}, "", "no SinkOptions.Labels, SinkOptions.Types or SinkOptions.Routes"},
		{SinkOptions{Types: []string{"TOWS", "AT"}}, "--types AT,TOWS", `SinkOptions.Types = "AT,TOWS"`},
		{
			SinkOptions{Labels: []string{"Tall Ship", "Port"}, Routes: map[string]string{"a=b": "odd", "AT": "at"}},
			"--labels Port,Tall Ship --route AT=at --route a=b=odd",
			`SinkOptions.Labels = "Port,Tall Ship" SinkOptions.Routes["AT"] = "at" SinkOptions.Routes["a=b"] = "odd"`,
		},
	} {
		Equal(t, c.opts.selection(), c.stored)
		Equal(t, describeSelection(c.stored), c.described)
	}
}
