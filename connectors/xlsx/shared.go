package xlsx

import (
	"encoding/binary"
	"io"
	"strconv"
	"strings"

	"github.com/cypherframe/cypherframe/internal/base/spill"
)

// sharedTexts are those that cells name by their number. They are as many as the rows, so they may go to disk.
type sharedTexts struct {
	files [2]*spill.File
	// bounds has the offsets between the texts, in eight bytes each.
	texts, bounds *io.SectionReader
}

func (b *book) readShared() error {
	texts := spill.NewFile(b.opts.WorkDir, 2*inMemory)
	bounds := spill.NewFile(b.opts.WorkDir, inMemory)
	b.shared = &sharedTexts{files: [2]*spill.File{texts, bounds}}
	add := func(c rawCell) error {
		if _, err := io.WriteString(texts, c.text); err != nil {
			return err
		}
		return binary.Write(bounds, binary.LittleEndian, texts.Size())
	}
	err := add(rawCell{})
	if err == nil {
		err = b.eachCell(target(b.links, "sharedStrings"), "si", add)
	}
	if err != nil {
		return err
	}
	if b.shared.texts, err = texts.All(); err != nil {
		return err
	}
	b.shared.bounds, err = bounds.All()
	return err
}

func (b *book) sharedText(number string) (string, error) {
	if b.shared == nil {
		if err := b.readShared(); err != nil {
			return "", err
		}
	}
	n, err := strconv.ParseInt(strings.TrimSpace(number), 10, 64)
	if err != nil || n < 0 || n >= b.shared.bounds.Size()/8-1 {
		return "", damaged("there is no shared text %.20q", number)
	}
	var pair [16]byte
	if _, err := b.shared.bounds.ReadAt(pair[:], 8*n); err != nil {
		return "", err
	}
	start := binary.LittleEndian.Uint64(pair[:])
	end := binary.LittleEndian.Uint64(pair[8:])
	text := make([]byte, end-start)
	if len(text) > 0 {
		_, err = b.shared.texts.ReadAt(text, int64(start))
	}
	return string(text), err
}
