package storage_test

import (
	"errors"
	"io"
	"os"
	"testing"

	"github.com/cypherframe/cypherframe/connectors/storage"
	. "github.com/cypherframe/cypherframe/tests/kit/testenv"
)

func TestMain(m *testing.M) { Main(m) }

func put(t *testing.T, name, text string, failure error) error {
	return storage.WriteFile(t.Context(), storage.Local{}, name, func(w io.Writer) error {
		Must(io.WriteString(w, text))
		return failure
	})
}

func TestAFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	t.Chdir(t.TempDir())
	OK(t, os.WriteFile("a", []byte("old"), 0o600))
	Fails(t, put(t, "a", "half", errors.New("disk full")), "disk full")
	Equal(t, string(Must(os.ReadFile("a"))), "old")
	OK(t, put(t, "a", "new", nil))
	Equal(t, string(Must(os.ReadFile("a"))), "new")
	Equal(t, Must(os.Stat("a")).Mode().Perm(), 0o600)
	Equal(t, len(Must(os.ReadDir("."))), 1)
}

func TestList(t *testing.T) {
	t.Chdir(t.TempDir())
	OK(t, os.MkdirAll("t", 0o700))
	for _, name := range []string{"t/b.x", "t/a.x", "t/_SUCCESS", "t/.a.x.crc", "[odd].x"} {
		OK(t, put(t, name, "", nil))
	}
	list := func(name string) ([]string, error) { return storage.Local{}.List(t.Context(), name) }
	Equal(t, Must(list("t")), []string{"t/a.x", "t/b.x"})
	Equal(t, Must(list("t/*")), []string{"t/a.x", "t/b.x"})
	Equal(t, Must(list("[odd].x")), []string{"[odd].x"})
	_, err := list("t/*.y")
	Fails(t, err, "no file matches t/*.y")
	_, err = list(".")
	Fails(t, err, "holds the folder ./t")

	OK(t, os.Mkdir("t/year=1", 0o700))
	OK(t, errors.Join(put(t, "t/year=1/_INCOMPLETE", "", nil), put(t, "t/year=1/.part.tmp", "", nil)))
	_, err = list("t")
	Fails(t, err, "t/year=1/_INCOMPLETE")
}
