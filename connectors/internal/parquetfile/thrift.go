package parquetfile

import (
	"cmp"
	"errors"
	"io"
	"runtime"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// decodeThrift gives the number of bytes that it used. Strings in the result share data's memory.
func decodeThrift(data []byte, into any) (int, error) {
	reader := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	err := thrift.NewDecoder(&boundedReader{thriftReader: reader, size: len(data)}).Decode(into)
	return reader.BytesRead(), err
}

// thriftReader renames the interface, which cannot be embedded under the name of one of its methods.
type thriftReader = thrift.Reader

// boundedReader keeps a damaged length from becoming an allocation that ends the process, and
// endless nesting from filling the stack.
type boundedReader struct {
	thriftReader
	size, calls int
}

// checkDepth looks at the stack now and then, since the decoder does not tell when it enters or leaves a value.
func (r *boundedReader) checkDepth() error {
	r.calls++
	if r.calls%4096 == 0 && runtime.Callers(2000, make([]uintptr, 1)) > 0 {
		return errors.New("it is nested too deep")
	}
	return nil
}

func (r *boundedReader) ReadList() (thrift.List, error) {
	const longest = 1 << 22
	list, err := r.thriftReader.ReadList()
	if int(list.Size) > min(r.size, longest) {
		return thrift.List{}, io.ErrUnexpectedEOF
	}
	return list, cmp.Or(err, r.checkDepth())
}

func (r *boundedReader) ReadField() (thrift.Field, error) {
	field, err := r.thriftReader.ReadField()
	return field, cmp.Or(err, r.checkDepth())
}

func (r *boundedReader) ReadSet() (thrift.Set, error) {
	set, err := r.thriftReader.ReadSet()
	return set, cmp.Or(err, r.checkDepth())
}

func (r *boundedReader) ReadMap() (thrift.Map, error) {
	entries, err := r.thriftReader.ReadMap()
	return entries, cmp.Or(err, r.checkDepth())
}

// Discard must move the reader itself, or the decoder loses its place after a field that it skips.
func (r *boundedReader) Discard(n int) (int, error) {
	return r.thriftReader.(interface{ Discard(int) (int, error) }).Discard(n)
}
