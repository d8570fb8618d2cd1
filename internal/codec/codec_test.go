package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	_ "time/tzdata"
	"unique"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/hibana-go/hibana/internal/task"
)

type node struct {
	next  *node
	value int
}

type shape interface{ area() int }

type square struct{ side int }

func (s square) area() int { return s.side * s.side }
func (n *node) area() int  { return n.value }

// roundTrip checks every way of copying v, and returns one copy.
func roundTrip[T any](t rapid.TB, v T) T {
	t.Helper()
	c := For[T]()
	data, err := c.Append(nil, &v)
	if err != nil {
		t.Fatal(err)
	}
	var got T
	if rest, err := c.Decode(append(bytes.Clone(data), 7), &got); err != nil || !bytes.Equal(rest, []byte{7}) {
		t.Fatalf("Decode left %v, error %v", rest, err)
	}
	if w := c.Width(); w >= 0 && w != len(data) {
		t.Fatalf("Width is %d but the encoding has %d bytes", w, len(data))
	}
	clone, err := c.Clone(v)
	if err != nil {
		t.Fatal(err)
	}
	shared := make([]T, 1)
	if _, err := c.ShareAll(data, shared); err != nil {
		t.Fatal(err)
	}
	again, err := c.AppendAll(nil, []T{got, clone, shared[0]})
	if err != nil || !bytes.Equal(again, bytes.Repeat(data, 3)) {
		t.Fatalf("copies of %v encode differently (error %v)", v, err)
	}
	return got
}

func survives[T any](t rapid.TB, v T) {
	t.Helper()
	if got := roundTrip(t, v); !reflect.DeepEqual(got, v) {
		t.Fatalf("got %#v, want %#v", got, v)
	}
}

func TestValuesSurvive(t *testing.T) {
	survives(t, struct{}{})
	survives(t, math.MinInt)
	survives(t, "héllo")
	survives(t, [][]int{nil, {}, {1, 2}})
	survives(t, []map[string]int{nil, {}, {"a": 1, "b": 2, "": 3}})
	survives(t, map[any]struct{}{1: {}, "a": {}, square{2}: {}, nil: {}})
	survives(t, make([]struct{}, 1000))
	survives(t, &node{&node{nil, 2}, 1})
	survives(t, []shape{square{3}, &node{value: 4}, nil, (*node)(nil)})
	survives(t, []any{1, "a", []any{nil, 2.5}, map[string]any{"k": square{1}}, struct{ p *int }{new(5)}, [1]*int{}})
	survives(t, struct {
		f func()
		c chan int
	}{})
	survives(t, time.Date(2020, 1, 2, 3, 4, 5, 6, time.UTC))
	survives(t, netip.MustParsePrefix("10.0.0.0/8"))
	survives(t, big.NewRat(-3, 7))
	survives(t, regexp.MustCompilePOSIX("^a+|ab$"))
	survives(t, url.URL{Host: "h", User: url.UserPassword("u", "p")})
	survives(t, errors.Join(errors.New("a"), &url.Error{Op: "get", Err: errors.New("b")}))
}

type everything struct {
	Flag   bool
	Count  int64
	Small  uint16
	Name   string
	Ratio  float32
	Bytes  []byte
	Words  []string
	Grid   [2][]int8
	Padded [3]struct {
		A uint8
		B uint32
	}
	Index    map[string][]int
	Optional *struct{ Tags map[int16]*string }
}

// seeded runs a property on the same values every time.
func seeded(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if f := flag.Lookup("rapid.seed"); f.Value.String() == "0" {
		if err := f.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

var dynamicValues *rapid.Generator[any]

func init() {
	inner := rapid.Deferred(func() *rapid.Generator[any] { return dynamicValues })
	dynamicValues = rapid.OneOf(
		rapid.Just[any](nil), rapid.Int().AsAny(), rapid.String().AsAny(), rapid.Uint8().AsAny(), rapid.Ptr(rapid.Int16(), true).AsAny(),
		rapid.Map(rapid.Int(), func(n int) any { return square{n} }),
		rapid.SliceOfN(inner, 0, 3).AsAny(), rapid.MapOfN(rapid.String(), inner, 0, 3).AsAny(),
	)
}

func TestRandomValuesSurvive(t *testing.T) {
	seeded(t, func(t *rapid.T) {
		survives(t, rapid.Make[[]everything]().Draw(t, "records"))
		survives(t, dynamicValues.Draw(t, "dynamic"))
		survives(t, rapid.StringN(120, 300, -1).Draw(t, "long"))
	})
}

func TestDamagedBytesGiveErrors(t *testing.T) {
	type record struct {
		everything
		dynamic any
		keyed   map[any]shape
		list    *node
		at      time.Time
		zone    *time.Location
		addr    netip.Addr
	}
	c := For[record]()
	seeded(t, func(t *rapid.T) {
		r := record{
			rapid.Make[everything]().Draw(t, "plain"), dynamicValues.Draw(t, "dynamic"), map[any]shape{"k": square{1}, 2: &node{}},
			&node{next: &node{}}, time.Unix(1, 0).In(time.FixedZone("", 60)), time.FixedZone("z", 1), netip.IPv6Loopback(),
		}
		data, err := c.Append(nil, &r)
		if err != nil {
			t.Fatal(err)
		}
		for end := max(0, len(data)-300); end < len(data); end++ {
			if _, err := c.Decode(data[:end], new(record)); !errors.Is(err, ErrDamaged) {
				t.Fatalf("cut at %d of %d: %v", end, len(data), err)
			}
		}
		for range 50 {
			damaged := bytes.Clone(data)
			damaged[len(data)-1-rapid.IntRange(0, len(data)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
			if _, err := c.Decode(damaged, &r); err == nil {
				if _, err := c.Append(nil, &r); err != nil {
					t.Fatal("what was decoded is no valid record:", err)
				}
			}
		}
	})
}

func allocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func refusesCheaply[T any](t *testing.T, data []byte) {
	t.Helper()
	var err error
	if n := allocatedBy(func() { _, err = For[T]().Decode(data, new(T)) }); n > 1<<20 || !errors.Is(err, ErrDamaged) {
		t.Errorf("%T: allocated %d bytes, error %v", *new(T), n, err)
	}
}

func TestFalseLengthsAllocateLittle(t *testing.T) {
	type tree []tree
	huge := binary.AppendUvarint(nil, 1<<30)
	refusesCheaply[string](t, huge)
	refusesCheaply[[]int](t, huge)
	refusesCheaply[map[int]string](t, huge)
	refusesCheaply[map[struct{}]struct{}](t, huge)
	refusesCheaply[*[1 << 30]byte](t, []byte{1})
	refusesCheaply[tree](t, bytes.Repeat(binary.AppendUvarint(nil, 5000), 5000))
	// A map whose key is a []byte in an interface.
	refusesCheaply[map[any]bool](t, append(append([]byte{2}, typeTag(reflect.TypeFor[[]byte]())...), 0, 1))
}

func TestEncodingIsDeterministic(t *testing.T) {
	type padded struct {
		a byte
		b int64
		_ int32
		c [2]struct {
			d int32
			e bool
		}
	}
	var clean, dirty padded
	for i := range unsafe.Sizeof(dirty) {
		*(*byte)(unsafe.Add(unsafe.Pointer(&dirty), i)) = 0xff
	}
	dirty.a, dirty.b = 0, 0
	for i := range dirty.c {
		dirty.c[i].d, dirty.c[i].e = 0, false
	}
	if a, b := encoded(t, &clean), encoded(t, &dirty); !bytes.Equal(a, b) || For[padded]().Width() != 19 {
		t.Errorf("padding leaks: %x and %x", a, b)
	}

	awkward := map[any]int{}
	for i := range 20 {
		awkward[math.NaN()], awkward[new(int)], awkward[i] = i, i, i
	}
	for range 10 {
		if !bytes.Equal(encoded(t, &awkward), encoded(t, &awkward)) {
			t.Fatal("the order of a map leaks")
		}
	}
}

func encoded[T any](t *testing.T, v *T) []byte {
	t.Helper()
	data, err := For[T]().Append(nil, v)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestDecodeOwnsAndOverwrites(t *testing.T) {
	type record struct {
		s     string
		b     []byte
		m     map[int]int
		p     *int
		unset []int
		f     func()
	}
	data := encoded(t, &record{s: "text", b: []byte("abc"), m: map[int]int{1: 1}, p: new(1)})
	old := record{b: []byte("xyz"), m: map[int]int{2: 2}, p: new(2), unset: []int{1}, f: func() {}}
	got, shared := old, make([]record, 1)
	_, err := For[record]().Decode(data, &got)
	if _, shareErr := For[record]().ShareAll(data, shared); err != nil || shareErr != nil {
		t.Fatal(err, shareErr)
	}
	clear(data)
	if !reflect.DeepEqual(got, record{s: "text", b: []byte("abc"), m: map[int]int{1: 1}, p: new(1)}) {
		t.Errorf("got %+v", got)
	}
	if string(old.b) != "xyz" || len(old.m) != 1 || *old.p != 2 {
		t.Errorf("the old value was reused: %+v", old)
	}
	if shared[0].s != "\x00\x00\x00\x00" || string(shared[0].b) != "abc" {
		t.Errorf("ShareAll must alias strings and nothing else: %+v", shared[0])
	}
}

func TestCloneSharesNothing(t *testing.T) {
	type shallow struct {
		s string
		b []byte
	}
	line := []byte("key rest")
	flat, err := For[shallow]().Clone(shallow{View(line[:3]), line[4:]})
	deep, deepErr := For[map[string][]shallow]().Clone(map[string][]shallow{View(line[:3]): {{View(line[:1]), line[4:]}}})
	clear(line)
	if err != nil || flat.s != "key" || string(flat.b) != "rest" {
		t.Errorf("got %q, error %v", flat, err)
	}
	if deepErr != nil || !reflect.DeepEqual(deep, map[string][]shallow{"key": {{"k", []byte("rest")}}}) {
		t.Errorf("got %q, error %v", deep, deepErr)
	}
}

func refuses[T any](t *testing.T, v T, want string) {
	t.Helper()
	dst, err := For[T]().Append([]byte("kept"), &v)
	if err == nil || !strings.Contains(err.Error(), want) || !task.IsPermanent(err) || string(dst) != "kept" {
		t.Errorf("got %q and error %v, want a permanent error with %q", dst, err, want)
	}
	if _, err := For[T]().Clone(v); err == nil && !For[T]().PointerFree() {
		t.Errorf("Clone accepted a %T", v)
	}
}

func TestRefusalsNameThePath(t *testing.T) {
	type job struct {
		steps []struct{ run func() }
		extra map[string]any
	}
	refuses(t, job{steps: []struct{ run func() }{{}, {func() {}}}}, "record.steps[1].run: a record cannot hold a function")
	refuses(t, &job{extra: map[string]any{"k": make(chan int)}}, "record.extra[…].(chan int): a channel")
	refuses(t, []*os.File{os.Stdin}, "record[0]: this standard-library type has hidden state")
	refuses(t, reflect.TypeFor[int](), "reflect.rtype")
	type counted struct{ mu sync.Mutex }
	locked := new(counted)
	locked.mu.Lock()
	refuses(t, locked, "record.mu: the mutex is locked")
}

func TestCyclesAreRefused(t *testing.T) {
	for _, length := range []int{1, 2, 3, 1000} {
		ring := &node{}
		ring.next = ring
		for range length - 1 {
			ring.next = &node{next: ring.next}
		}
		refuses(t, &node{next: &node{next: ring}}, "cycle")
	}
	type double struct{ prev, next *double }
	a, b, c := new(double), new(double), new(double)
	a.next, b.prev, b.next, c.prev = b, a, c, b
	refuses(t, a, "cycle")

	m, s := map[int]any{}, make([]any, 2)
	m[1], m[2], s[1] = m, m, s
	refuses(t, m, "cycle")
	refuses(t, s, "cycle")

	shared, nested := &node{}, make([]any, 2)
	nested[1] = nested[:1]
	survives(t, []*node{shared, shared, {next: shared}})
	survives(t, nested)
}

func TestDeepValuesFitASmallStack(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(16 << 20))
	type cons struct{ tail any }
	var list *node
	var boxed any
	for i := range 1_000_000 {
		list = &node{list, i}
	}
	for range 100_000 {
		boxed = cons{boxed}
	}
	length := 0
	for n := roundTrip(t, list); n != nil; n = n.next {
		length++
	}
	for v := roundTrip(t, boxed); v != nil; v = v.(cons).tail {
		length++
	}
	if length != 1_100_000 {
		t.Errorf("%d nodes arrived", length)
	}
}

func TestTimesKeepTheirZone(t *testing.T) {
	type day time.Time
	berlin, err := time.LoadLocation("Europe/Berlin")
	constant, constantErr := time.LoadLocation("Etc/GMT+5")
	if err != nil || constantErr != nil {
		t.Fatal(err, constantErr)
	}
	for _, loc := range []*time.Location{time.UTC, time.Local, berlin, constant, time.FixedZone("CET", 3600), time.FixedZone("", -90)} {
		want := time.Date(1969, 1, 2, 3, 4, 5, 6, loc)
		got := time.Time(roundTrip(t, day(want)))
		// Half a year in the 2000s shows whether the rules for summer time came along.
		if got.Location().String() != loc.String() || got.AddDate(40, 6, 0).String() != want.AddDate(40, 6, 0).String() {
			t.Errorf("got %v in %v, want %v in %v", got, got.Location(), want, loc)
		}
		if got := roundTrip(t, loc); want.AddDate(40, 6, 0).In(got).String() != want.AddDate(40, 6, 0).String() {
			t.Errorf("zone %v arrived as %v", loc, got)
		}
	}
	survives(t, time.Time{})
	if now := time.Now(); roundTrip(t, now) != now.Round(0) { //nolint:staticcheck // The fields must match too.
		t.Error("a local time changed")
	}

	data := bytes.Replace(encoded(t, new(time.Date(2020, 7, 1, 12, 0, 0, 0, berlin))), []byte("Berlin"), []byte("Narnia"), 1)
	var got time.Time
	if _, err := For[time.Time]().Decode(data, &got); err != nil || got.String() != "2020-07-01 12:00:00 +0200 CEST" {
		t.Errorf("in a zone that the reader lacks, got %v, error %v", got, err)
	}
}

func TestLibraryTypesStillWork(t *testing.T) {
	type tools struct {
		replacer *strings.Replacer
		builder  strings.Builder
		word     unique.Handle[string]
		none     unique.Handle[int]
		latest   atomic.Pointer[square]
		prefix   netip.Prefix
	}
	v := &tools{replacer: strings.NewReplacer("ab", "1", "b", "2"), word: unique.Make("w"), prefix: netip.MustParsePrefix("fe80::/10")}
	v.builder.WriteString("a")
	v.latest.Store(&square{3})
	got := roundTrip(t, v)
	got.builder.WriteString("bb")
	if got.replacer.Replace(got.builder.String()) != "12" || got.word != v.word || got.none != v.none ||
		got.latest.Load().side != 3 || !got.prefix.Contains(netip.MustParseAddr("fe80::1")) {
		t.Errorf("got %+v", got)
	}
}

func TestStandardPackagesAreKnown(t *testing.T) {
	out, err := exec.Command("go", "list", "std").Output()
	if err != nil {
		t.Fatal(err)
	}
	for pkg := range strings.FieldsSeq(string(out)) {
		if !IsStandard(pkg) {
			t.Errorf("%s is not taken for a standard package", pkg)
		}
	}
	for _, pkg := range []string{"", "main", "job", "job/os", "text", "golang.org/x/sync"} {
		if IsStandard(pkg) {
			t.Errorf("%q is taken for a standard package", pkg)
		}
	}
}

func estimates[T any](t *testing.T, build func() T) {
	t.Helper()
	live := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	before := live()
	v := build()
	actual := live() - before
	if estimate := For[T]().HeapSize(&v); estimate < actual*6/10 || estimate > actual*15/10 {
		t.Errorf("%T takes %d bytes but is estimated at %d", v, actual, estimate)
	}
}

func TestHeapSizeIsClose(t *testing.T) {
	const n = 20_000
	estimates(t, func() []int { return make([]int, 1, n) })
	estimates(t, func() (rows []any) {
		for i := range n {
			rows = append(rows, []string{strings.Repeat("x", i%97)})
		}
		return rows
	})
	estimates(t, func() map[string]*square {
		m := map[string]*square{}
		for i := range n {
			m[fmt.Sprintf("%030d", i)] = &square{i}
		}
		return m
	})
	estimates(t, func() *node {
		ring := &node{}
		ring.next = ring
		for range n {
			ring.next = &node{next: ring.next}
		}
		return ring
	})
}

func TestCommonShapesDoNotAllocate(t *testing.T) {
	type row struct {
		key string
		n   int32
		at  time.Time
	}
	rows, numbers := For[row](), For[[2]int]()
	key, err := KeyFor[row]()
	if err != nil {
		t.Fatal(err)
	}
	buf, batch := make([]byte, 0, 1024), KeyBatch{}
	if n := testing.AllocsPerRun(10, func() {
		r, pair := [1]row{{"key", 1, time.Unix(1, 0).UTC()}}, [2]int{1, 2}
		data, _ := rows.Append(buf, &r[0])
		_, _ = rows.ShareAll(data, r[:])
		data, _ = numbers.Append(buf, &pair)
		_, _ = numbers.Decode(data, &pair)
		_, _ = numbers.Clone(pair)
		key.Append(buf, &r[0])
		key.Compare(&r[0], &r[0])
		rows.HeapSize(&r[0])
	}); n > 0 {
		t.Errorf("%v allocations", n)
	}
	keys := make([]row, 10)
	if n := testing.AllocsPerRun(10, func() { key.Views(keys, &batch) }); n > 0 {
		t.Errorf("%v allocations in Views", n)
	}
}
