package glob

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Names gives out names that any file system takes, and tells apart.
type Names map[string]bool

var (
	unsafe  = regexp.MustCompile(`[^\pL\pN_+-]+`)
	devices = regexp.MustCompile(`(?i)^(con|prn|aux|nul|com\d|lpt\d)$`)
)

// Take gives a new name that is close to the wish.
func (taken Names) Take(wish string) string {
	const most = 80
	base := strings.TrimLeft(unsafe.ReplaceAllString(wish, "_"), "_-")
	base = strings.ToValidUTF8(base[:min(len(base), most)], "")
	if base == "" || devices.MatchString(base) {
		base += "table"
	}
	name := base
	for n := 2; taken[strings.ToLower(name)]; n++ {
		name = fmt.Sprint(base, "_", n)
	}
	taken[strings.ToLower(name)] = true
	return name
}

// Plain tells whether a file's name stays within its folder, and is no glob.
func Plain(name string) bool { return plain.MatchString(name) }

var plain = regexp.MustCompile(`^[\pL\pN+][\pL\pN_+-]*\.\w+$`)

// ErrFileName marks a folder's name that promises a file. It adds no words to an error.
var ErrFileName = errors.New("")
