package pipeline

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/cypherframe/cypherframe/internal/base/document"
	"github.com/cypherframe/cypherframe/pipeline/internal/engine"
	"github.com/cypherframe/cypherframe/pipeline/internal/verify"
	"github.com/cypherframe/cypherframe/tests/kit/testenv"
)

// filled gives a value in which no exported field is zero, so that a field that is not copied shows.
func filled[T any]() *T {
	made := new(T)
	fill(reflect.ValueOf(made).Elem())
	return made
}

func fill(v reflect.Value) {
	switch {
	case !v.CanSet():
	case v.Kind() == reflect.String, v.Kind() == reflect.Interface && v.NumMethod() == 0:
		v.Set(reflect.ValueOf("x").Convert(v.Type()))
	case v.CanInt(), v.CanFloat():
		v.Set(reflect.ValueOf(1).Convert(v.Type()))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case v.Kind() == reflect.Map:
		key := reflect.New(v.Type().Key()).Elem()
		item := reflect.New(v.Type().Elem()).Elem()
		fill(key)
		fill(item)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, item)
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field)
		}
	}
}

func TestEveryKeyOfTheFileReachesTheEngine(t *testing.T) {
	yaml := func(v any) string { return string(testenv.Must(document.Encode(v, true))) }
	p := filled[Pipeline]()
	testenv.Equal(t, yaml(p.spec()), yaml(p))
}

func TestEveryFieldOfAResultReachesTheCaller(t *testing.T) {
	text := func(v any) string { return string(testenv.Must(json.Marshal(v))) }
	report := filled[engine.Report]()
	testenv.Equal(t, text(report), text(filled[Report]()))
	testenv.Equal(t, publicReport(*report), filled[Report]())
	testenv.Equal(t, publicComparison(filled[verify.Result](), time.Second), filled[Comparison]())
}
