package sequence

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/data/codec"
	ft "github.com/hibana-go/hibana/internal/format/formattest"
	"github.com/hibana-go/hibana/internal/storage"
)

// Pair has the shape of rdd.Pair.
type Pair[K, V any] struct {
	Key   K
	Value V
}

type entry = Pair[int64, string]

func entries(n, longest int) []entry {
	random := rand.New(rand.NewPCG(1, 2))
	all := make([]entry, n)
	for i := range all {
		all[i] = entry{int64(i) - 5, strings.Repeat(fmt.Sprint(random.Uint64()), longest)[:random.IntN(longest)]}
	}
	return all
}

func TestEveryRecordArrivesOnce(t *testing.T) {
	long, short := entries(1100, 2000), entries(40, 300)
	for _, compression := range []string{"", "deflate", "gzip", "snappy", "lz4", "zstd"} {
		for _, f := range slices.Compact([]Format{{compression, false}, {compression, compression != ""}}) {
			for _, want := range [][]entry{nil, short, long} {
				if f.ByRecord && len(want) == len(long) && compression != "snappy" {
					continue // the others are slow to restart
				}
				content := ft.Encode(t, f, want...)
				for _, splits := range []int{1, 37} {
					got, err := ft.Decode[entry](t, f, content, splits)
					ft.WantRecords(t, fmt.Sprint(f, splits), got, err, want)
				}
			}
		}
	}
}

func TestSplitsMayEndAtAnyByte(t *testing.T) {
	for _, f := range []Format{{}, {Compression: "snappy"}} {
		var file strings.Builder
		e, err := f.NewEncoder(ft.OutputOf[entry](&file))
		ft.Check(t, err)
		want := entries(6, 9)
		for i := 0; i < len(want); i += 2 {
			ft.Check(t, errors.Join(e.Encode(codec.ValuesOf(want[i:i+2])), e.Close())) // Close ends a run
		}
		file.Write(e.(*encoder).header.mark())
		got, err := ft.Decode[entry](t, f, file.String(), file.Len())
		ft.WantRecords(t, fmt.Sprint(f), got, err, want)
	}
}

func TestTypes(t *testing.T) {
	roundTrip(t, Pair[int32, []byte]{math.MinInt32, []byte{}}, Pair[int32, []byte]{7, []byte{0, 0xff}})
	roundTrip(t, Pair[[2]byte, bool]{[2]byte{1, 2}, true}, Pair[[2]byte, bool]{})
	roundTrip(t, Pair[float32, float64]{1.5, math.Inf(-1)})
	roundTrip(t, Pair[struct{}, struct{}]{}, Pair[struct{}, struct{}]{})

	content := ft.Encode(t, Format{}, entry{1, "a"}, entry{1 << 40, "b"})
	values, err := ft.Decode[Pair[struct{}, []byte]](t, Format{}, content, 1)
	ft.WantRecords(t, "without keys", values, err, []Pair[struct{}, []byte]{{Value: []byte("a")}, {Value: []byte("b")}})
	narrow, err := ft.Decode[Pair[int32, []byte]](t, Format{}, content, 1)
	ft.WantError(t, err, "input, offset 104", "1099511627776 does not fit int32")
	if _, damage := errors.AsType[*storage.CorruptError](err); damage || len(narrow) != 1 {
		t.Errorf("got %v and %v, want the first record and an error that cannot be skipped", narrow, err)
	}
	for old, want := range map[string]string{"Text": `"org.apache.hadoop.io.Tuxt", which only Java`, "LongWritable": `io.LungWritable"`} {
		_, err = ft.Decode[entry](t, Format{}, strings.Replace(content, old, old[:1]+"u"+old[2:], 1), 1)
		ft.WantError(t, err, want)
	}
	_, err = ft.Decode[Pair[float32, float64]](t, Format{}, content, 1)
	ft.WantError(t, err, "its keys are LongWritable", "use int64")

	ft.WantError(t, Format{}.Check(reflect.TypeFor[string]()), "holds pairs")
	ft.WantError(t, Format{}.Check(reflect.TypeFor[Pair[int, []int]]()), "value cannot be []int")
	ft.WantError(t, Format{Compression: "xz"}.Check(reflect.TypeFor[entry]()), `"xz"`)
	ft.WantError(t, Format{ByRecord: true}.Check(reflect.TypeFor[entry]()), "needs a Compression")
}

func roundTrip[T any](t *testing.T, want ...T) {
	t.Helper()
	for _, f := range []Format{{}, {"gzip", false}, {"lz4", true}} {
		got, err := ft.Decode[T](t, f, ft.Encode(t, f, want...), 2)
		ft.WantRecords(t, fmt.Sprint(f), got, err, want)
	}
}

func TestVarints(t *testing.T) {
	for encoded, want := range map[string]int64{"\x7f": 127, "\x90": -112, "\x8f\x80": 128, "\x8e\x01\x00": 256, "\x87\x70": -113} {
		if n, rest, err := cutVarint([]byte(encoded)); n != want || len(rest) > 0 || err != nil {
			t.Errorf("%x: got %d, %v", encoded, n, err)
		}
		if want >= 0 && string(appendLength(nil, int(want))) != encoded {
			t.Errorf("%d: got %x", want, appendLength(nil, int(want)))
		}
	}
}

func TestDamageIsNoticed(t *testing.T) {
	all := entries(2500, 2000)
	for _, f := range []Format{{}, {Compression: "deflate"}} {
		content := ft.Encode(t, f, all...)
		header := len(ft.Encode[entry](t, f))
		mark := strings.LastIndex(content, syncEscape+content[header-syncSize:header])
		for name, damaged := range map[string]string{
			"cut in a record": content[:len(content)-1],
			"cut in a mark":   content[:mark+9],
			"a wrong mark":    content[:mark+9] + string([]byte{^content[mark+9]}) + content[mark+10:],
			"text after it":   content + "more text\n",
		} {
			got, err := ft.Decode[entry](t, f, damaged, 9)
			if _, ok := errors.AsType[*storage.CorruptError](err); !ok || len(got) < len(all)/2 {
				t.Errorf("%v, %s: got %d records and %v", f, name, len(got), err)
			}
			ft.WantRecords(t, name, got, nil, all[:len(got)])
		}
	}
	_, err := ft.Decode[entry](t, Format{}, "some text\n", 1)
	ft.WantError(t, err, "does not start with SEQ")
}

func TestAFileInARecordKeepsItsOwnMarks(t *testing.T) {
	inner := entries(300, 2000)
	nested := entry{0, ft.Encode(t, Format{}, inner...)}
	want := append([]entry{nested}, inner...)
	got, err := ft.Decode[entry](t, Format{}, ft.Encode(t, Format{}, want...), 20)
	ft.WantRecords(t, "first", got, err, want)

	e, err := Format{}.NewEncoder(ft.OutputOf[entry](new(strings.Builder)))
	ft.Check(t, err)
	ft.WantError(t, e.Encode(codec.ValuesOf(append(inner, nested))), "put that record first")
}

func FuzzRead(f *testing.F) {
	for _, format := range []Format{{}, {"snappy", false}, {"lz4", false}, {"deflate", true}} {
		f.Add(ft.Encode(f, format, entries(3, 9)...))
	}
	f.Fuzz(func(t *testing.T, content string) {
		whole, err := ft.Decode[entry](t, Format{}, content, 1)
		if err != nil {
			ft.WantError(t, err, "input")
		} else if split, _ := ft.Decode[entry](t, Format{}, content, 3); len(split) < len(whole) {
			t.Errorf("three splits have %d records, and one has %d", len(split), len(whole))
		}
	})
}
