package codec

import (
	"reflect"
	"strings"
	"testing"
)

func TestUnpinnerCopiesWhatAnAccumulatorMayKeep(t *testing.T) {
	type value struct {
		Name  string
		Words []string
		Set   map[string][1]string
	}
	text := strings.Repeat("abcdefgh", 10)
	original := value{text[1:4], []string{text[5:9]}, map[string][1]string{text[9:12]: {text[20:30]}}}
	values := []value{original}
	unpinner := NewUnpinner(TypeOf(reflect.TypeFor[map[string]bool]()), ValuesOf(values).Type())
	unpinner.Before(ValuesOf(values))

	got := values[0]
	all := []string{got.Name, got.Words[0]}
	for key, element := range got.Set {
		all = append(all, key, element[0])
	}
	for _, s := range all {
		if startsWithin(s, text) {
			t.Errorf("%q still pins its text", s)
		}
	}
	if !reflect.DeepEqual(got, original) || !startsWithin(original.Words[0], text) {
		t.Errorf("got %v of %v, which must itself be left alone", got, original)
	}
}

func TestUnpinnerCopiesOnlyThePlainStringsThatWereKept(t *testing.T) {
	text, other := strings.Repeat("abcdefgh", 10), strings.Repeat("z", 10)
	values, accumulators := []string{text[:20], text[20:]}, []string{other, text[2:5]}
	unpinner := NewUnpinner(ValuesOf(accumulators).Type(), ValuesOf(values).Type())
	unpinner.After(ValuesOf(accumulators), []int32{1, 0}, ValuesOf(values))
	if accumulators[1] != "cde" || startsWithin(accumulators[1], text) || !startsWithin(accumulators[0], other) {
		t.Errorf("of %q, only the second should have been copied", accumulators)
	}
	if NewUnpinner(TypeOf(reflect.TypeFor[[]int]()), ValuesOf(values).Type()) != nil {
		t.Error("an accumulator without strings has an unpinner")
	}
}

func TestAlwaysEncodes(t *testing.T) {
	type node struct{ Children []node }
	for want, values := range map[bool][]any{
		true:  {0, "", map[string][]*int{}},
		false: {node{}, []any{}, struct{ F func() }{}, map[int]chan int{}},
	} {
		for _, v := range values {
			if got := TypeOf(reflect.TypeOf(v)).AlwaysEncodes(); got != want {
				t.Errorf("%T: %v", v, got)
			}
		}
	}
}
