package parquetfile

import (
	"fmt"

	"github.com/cypherframe/cypherframe/internal/base/diag"
	"github.com/cypherframe/cypherframe/internal/base/limit"
)

// largestPage is the most bytes in one, packed or not, and in one column of a frame.
const largestPage = 1 << 30

var (
	errHugePage = fmt.Errorf("a page unpacks to more than %d GiB: write the file again with smaller pages, "+
		"or smaller rows", largestPage>>30)
	errHugeRow = fmt.Errorf("a row holds more than %d GiB in one column: spread it over several rows", largestPage>>30)
)

// budget is what the readers of one file may take. Each asks before it allocates.
type budget struct {
	// held counts the open pages of all columns, and what the frame in the making has copied from them.
	held, most int64
	// shared counts what that frame has of them without a copy, and copied its other byte arrays.
	shared, copied int64
	// These are what is left, for the whole file, for pages larger than a frame, and for large values of dictionaries.
	largePages, repeats int64
}

func newBudget(fileSize int64) *budget {
	return &budget{
		most:       limit.Unpacked(fileSize),
		largePages: 4*limit.Unpacked(0) + limit.BestRatio*fileSize,
		repeats:    limit.Repeated(fileSize),
	}
}

// hold adds to the bytes of one holder.
func (b *budget) hold(own *int64, size int64) error {
	*own += size
	b.held += size
	if b.held > b.most {
		return fmt.Errorf("its pages and one row unpack to more than %d MiB, the limit for a file of its size: "+
			"choose fewer %s, write it again with smaller pages and cells, %s",
			b.most>>20, diag.Columns, limit.RaiseUnpacked)
	}
	row := b.shared
	if b.copied > 2*frameBytes { // only a large row makes such a frame
		row += b.copied
	}
	if b.held+limit.RowCopies*row > limit.Room() {
		return limit.NoRoom()
	}
	limit.Sweep(size)
	return nil
}

func (b *budget) release(own *int64) {
	b.held -= *own
	*own = 0
}

// unpack is hold for the content of a page.
func (b *budget) unpack(own *int64, size int64) error {
	if size > largestPage {
		return errHugePage
	}
	if size > frameBytes {
		b.largePages -= size
	}
	if b.largePages < 0 {
		return fmt.Errorf("its large pages unpack to more than %d times its size: write it again with zstd or snappy",
			limit.BestRatio)
	}
	return b.hold(own, size)
}

// repeat counts the uses of a dictionary's large values.
func (b *budget) repeat(dictionary values, indices []int32) error {
	for _, i := range indices {
		if size := len(dictionary.at(int(i), 0)); size > limit.LargeValue {
			b.repeats -= int64(size)
		}
	}
	if b.repeats < 0 {
		return limit.ErrRepeated
	}
	return nil
}
