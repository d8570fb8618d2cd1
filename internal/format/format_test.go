package format

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/storage"
)

// Optional has the shape of rdd.Optional.
type Optional[T any] struct {
	Value T
	OK    bool
}

type anyFormat interface {
	Check(reflect.Type) error
	Read(context.Context, *Scan, any, func() bool) error
	NewEncoder(io.Writer, any) (Encoder, error)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func wantRecords[T any](t testing.TB, label string, got []T, err error, want []T) {
	t.Helper()
	if err != nil || len(got) != len(want) {
		t.Errorf("%s: got %d records and %v, want %d", label, len(got), err, len(want))
		return
	}
	for i := range got {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Errorf("%s: record %d is\n%+v, want\n%+v", label, i, got[i], want[i])
			return
		}
	}
}

func encode[T any](t testing.TB, f anyFormat, records ...T) string {
	t.Helper()
	check(t, f.Check(reflect.TypeFor[T]()))
	var b bytes.Buffer
	var record T
	e, err := f.NewEncoder(&b, &record)
	check(t, err)
	for _, record = range records {
		check(t, e.Encode())
	}
	check(t, e.Close())
	return b.String()
}

// reading is how a test reads, and what it cost.
type reading struct {
	splits int
	onBad  func(string, error) error
	bytes  int64
}

func tempFile(t testing.TB, content string) string {
	name := filepath.Join(t.TempDir(), "input")
	check(t, os.WriteFile(name, []byte(content), 0o666))
	return name
}

func decode[T any](t testing.TB, f anyFormat, content string, splits int) ([]T, error) {
	return read[T](t, f, tempFile(t, content), &reading{splits: splits})
}

func read[T any](t testing.TB, f anyFormat, path string, r *reading) (records []T, err error) {
	stores := storage.New(conf.Values{})
	files, err := stores.List(t.Context(), path, false)
	check(t, errors.Join(err, f.Check(reflect.TypeFor[T]())))
	var cutter storage.Cutter
	if csv, ok := f.(CSV); ok {
		cutter = csv.Cutter(stores, reflect.TypeFor[T]())
	}
	splits, err := stores.Splits(t.Context(), files, r.splits, cutter)
	if err != nil {
		return nil, err
	}
	for _, split := range splits {
		var record T
		scan := Scan{Stores: stores, Split: split, OnBad: r.onBad}
		if err := f.Read(t.Context(), &scan, &record, func() bool { records = append(records, record); return true }); err != nil {
			return records, err
		}
		r.bytes += scan.Read.Bytes
	}
	return records, nil
}

type Point struct{ X, Y float32 }

type flat struct {
	Text  string `csv:"the, text" json:"text" parquet:"text"`
	Small int8
	Big   int64
	Huge  uint64
	Real  float64
	Flag  bool
	When  time.Time
	Took  time.Duration
	From  netip.Addr
	Maybe *int32
	Note  Optional[string]
	Point
	To Point
}

type nested struct {
	flat
	Tags   []string
	Grid   [][]*int
	Path   []Point
	Pair   [2]int
	Scores map[string][]Optional[float64]
	Best   Optional[Point]
	Data   []byte
	Sum    [4]byte
}

func randomText(r *rand.Rand) (s string) {
	pieces := []string{"a", "é", ",", ";", `"`, `\`, "\n", "\r\n", "\r", " ", "\t", "#", "\uFEFF", "§", "null"}
	for range r.IntN(6) {
		s += pieces[r.IntN(len(pieces))]
	}
	return s
}

func randomFlat(r *rand.Rand) flat {
	f := flat{
		Text: randomText(r), Small: int8(r.Int()), Big: int64(r.Uint64()), Huge: r.Uint64(), Flag: r.IntN(2) == 0,
		Real: []float64{0, 1.234, 1e-300, math.Inf(-1), math.MaxFloat64, r.NormFloat64()}[r.IntN(6)],
		When: time.UnixMicro(r.Int64N(1<<53) - 1<<52).UTC(), Took: time.Duration(r.Int64()), Point: Point{r.Float32(), 2}, To: Point{3, r.Float32()},
	}
	if r.IntN(2) == 0 {
		f.Maybe, f.From = new(r.Int32N(3)), netip.MustParseAddr("2001:db8::1")
	}
	if r.IntN(2) == 0 {
		f.Note = Optional[string]{randomText(r) + "x", true}
	}
	return f
}

func some[T any](r *rand.Rand, f func() T) []T {
	if r.IntN(4) == 0 {
		return nil
	}
	items := make([]T, r.IntN(4))
	for i := range items {
		items[i] = f()
	}
	return items
}

func randomNested(r *rand.Rand) nested {
	n := nested{
		flat: randomFlat(r), Pair: [2]int{r.Int(), 1}, Sum: [4]byte{1, byte(r.Int())},
		Tags: some(r, func() string { return randomText(r) }),
		Grid: some(r, func() []*int { return some(r, func() *int { return []*int{nil, new(r.Int())}[r.IntN(2)] }) }),
		Path: some(r, func() Point { return Point{r.Float32(), 1} }),
		Data: some(r, func() byte { return byte(r.Int()) }),
	}
	if r.IntN(3) > 0 {
		n.Best, n.Scores = Optional[Point]{Point{1, 2}, true}, map[string][]Optional[float64]{}
		for range r.IntN(3) {
			n.Scores[randomText(r)] = some(r, func() Optional[float64] { return []Optional[float64]{{}, {0, true}, {1.5, true}}[r.IntN(3)] })
		}
	}
	return n
}

func generate[T any](n int, random func(*rand.Rand) T) []T {
	r := rand.New(rand.NewPCG(uint64(n), 1))
	records := make([]T, n)
	for i := range records {
		records[i] = random(r)
	}
	return records
}

func roundTrip[T any](t *testing.T, f anyFormat, records ...T) {
	t.Helper()
	content := encode(t, f, records...)
	if encode(t, f, records...) != content {
		t.Errorf("%#v: the same records gave another file", f)
	}
	for _, splits := range []int{1, 2, 37} {
		got, err := decode[T](t, f, content, splits)
		wantRecords(t, reflect.TypeOf(f).Name(), got, err, records)
	}
}

func TestRoundTrips(t *testing.T) {
	for _, f := range []anyFormat{CSV{}, CSV{NoHeader: true}, CSV{Delimiter: '§', BackslashEscapes: true},
		CSV{Delimiter: ';', DecimalMark: ',', Nulls: []string{`\N`}}, JSONLines{}, Parquet{}, Parquet{Compression: "zstd"}} {
		roundTrip(t, f, generate(300, randomFlat)...)
		roundTrip(t, f, generate(300, randomText)...)
		roundTrip[flat](t, f)
		roundTrip(t, f, nil, new(1), nil)
		type pair struct{ Key, Value string }
		roundTrip(t, f, pair{}, pair{"Key", "Value"}, pair{" ", " "})
		type sparse struct{ A, B *int }
		roundTrip(t, f, sparse{}, sparse{B: new(1)}, sparse{})
	}
	for _, f := range []anyFormat{JSONLines{}, Parquet{}} {
		roundTrip(t, f, generate(1500, randomNested)...)
	}
	roundTrip(t, CSV{NoHeader: true}, []string{"a", "b\n"}, []string{""}, []string{"", "", ""})
}

func TestRefusedTypesAndValues(t *testing.T) {
	type hidden struct{ _ int }
	type tree struct{ Children []tree }
	type twice struct {
		Point
		X int
	}
	for _, f := range []anyFormat{CSV{}, JSONLines{}, Parquet{}} {
		wantError(t, f.Check(reflect.TypeFor[hidden]()), "no exported field")
		wantError(t, f.Check(reflect.TypeFor[chan int]()), "chan int")
		e, err := f.NewEncoder(io.Discard, new("\xff"))
		check(t, err)
		wantError(t, e.Encode(), "UTF-8")
	}
	wantError(t, CSV{}.Check(reflect.TypeFor[nested]()), "Tags", "[]string")
	wantError(t, CSV{}.Check(reflect.TypeFor[twice]()), `two fields for the column "X"`)
	wantError(t, CSV{Delimiter: '"'}.Check(reflect.TypeFor[flat]()), "delimiter")
	wantError(t, Parquet{}.Check(reflect.TypeFor[tree]()), "holds itself")
	wantError(t, Parquet{Compression: "rar"}.Check(reflect.TypeFor[flat]()), "rar", "snappy")
}

func BenchmarkFormats(b *testing.B) {
	type order struct {
		ID       int64
		Customer string
		Amount   float64
		Placed   time.Time
	}
	records := generate(100_000, func(r *rand.Rand) order {
		return order{r.Int64N(1e9), "customer " + string(rune('a'+r.IntN(26))), float64(r.IntN(1e5)) / 100, time.Unix(r.Int64N(2e9), 0).UTC()}
	})
	for _, f := range []anyFormat{CSV{}, JSONLines{}, Parquet{}} {
		run := func(name string, do func()) {
			b.Run(reflect.TypeOf(f).Name()+"/"+name, func(b *testing.B) {
				for b.Loop() {
					do()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(records)), "ns/record")
			})
		}
		path := tempFile(b, encode(b, f, records...))
		run("write", func() { encode(b, f, records...) })
		run("read", func() {
			_, err := read[order](b, f, path, &reading{})
			check(b, err)
		})
	}
}
