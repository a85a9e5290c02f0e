package pipeline_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/bulk"
	"github.com/cypherframe/cypherframe/pipeline"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestATargetChecksTheMappingOfACopy(t *testing.T) {
	export := filepath.Join(t.TempDir(), "export")
	newProject(t, export, "a.csv", "id,name\n1,Ada\n", "job.yaml", `
version: 1
to: ${TO}
tables: {a: {file: a.csv}}
nodes: [{table: a, labels: [Person], key: id, mode: update}]`).mustRun()

	files := t.TempDir()
	opts := options(t)
	opts.Connectors["bulk"] = bulk.Connector()
	_, err := pipeline.Copy(t.Context(), transfer(export, "bulk:"+files), opts)
	Fails(t, err, "an entry can only create or merge")
	Equal(t, len(Must(os.ReadDir(files))), 0)
}
