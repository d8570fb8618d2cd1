//go:build linux && (amd64 || arm64)

package closure_test

import (
	"bufio"
	"bytes"
	"container/list"
	"context"
	"embed"
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"net/url"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	_ "time/tzdata"
	"unicode"
	"unique"
	"unsafe"
	"weak"

	"github.com/hibana-go/hibana/internal/data/closure"
)

//go:noinline
func capturing(v any) func() any { return func() any { return v } }

func TestProcessStateIsRefused(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	next, stop := iter.Pull(slices.Values([]int{1}))
	defer stop()
	var locked sync.Mutex
	locked.Lock()
	defer locked.Unlock()
	var filled sync.Map
	filled.Store(1, 1)
	n := new(int)

	for _, c := range []struct {
		value any
		want  string
	}{
		{os.Stdout, "os.File"},
		{struct{ w *bufio.Writer }{bufio.NewWriter(io.Discard)}, ".w, of type bufio.Writer"},
		{timer, "time.Timer"},
		{ctx, "context.cancelCtx"},
		{cancel, "context.cancelCtx"},
		{next, "iter.Pull"},
		{slog.StringValue("text"), "slog.Value"},
		{slog.Default(), "slog.Logger"},
		{sync.NewCond(new(sync.Mutex)), "sync.Cond"},
		{&locked, "the mutex is locked"},
		{&filled, "sync.Map"},
		{rand.New(rand.NewPCG(1, 2)), "rand.Rand"},
		{make(chan int), "a channel belongs to one process"},
		{unsafe.Pointer(n), "unsafe.Pointer"},
		{weak.Make(n), "weak.Pointer"},
		{reflect.ValueOf(n), "reflect.Value"},
		{unique.Make(counter{}), "unique.Handle"},
	} {
		refused(t, capturing(c.value), c.want, "traps_test.go:")
	}
}

func TestRefusalNamesFunctionLineAndPath(t *testing.T) {
	type output struct{ files [2]*os.File }
	type config struct{ outputs []output }
	cfg := &config{[]output{{}, {[2]*os.File{1: os.Stderr}}}}
	_, file, line, _ := runtime.Caller(0)
	inner := variable(func() any { return cfg })
	_, err := closure.Marshal(func() any { return inner() })

	want := fmt.Sprintf("cannot send function closure_test.TestRefusalNamesFunctionLineAndPath.func1 (%s:%d) to executors: "+
		"cfg.outputs[1].files[1], of type os.File: this standard-library type has hidden state that may belong to one process; %s",
		file, line+1, closure.Advice("os", "File"))
	if err == nil || err.Error() != want {
		t.Errorf("got  %v\nwant %s", err, want)
	}
	_, err = closure.Marshal(os.Stdout.Name)
	mentions(t, err, "function os.(*File).Name to executors: (receiver *os.File)")
}

// summerTimeRules returns a zone file with one zone, no transitions, and a rule for summer time.
func summerTimeRules() []byte {
	block := "TZif2" + strings.Repeat("\x00", 31) + "\x00\x00\x00\x01\x00\x00\x00\x04" + "\x00\x00\x00\x00\x00\x00WIN\x00"
	return []byte(block + block + "\nWIN0SUM,M3.5.0,M10.5.0\n")
}

//go:embed peer_test.go
var embedded embed.FS

func TestLibraryTypesArrive(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	winter := time.Date(2024, 1, 1, 12, 0, 0, 5, berlin)
	arrives(t, "[2024-07-01 12:00:00.000000005 +0200 CEST 02:00]", func() any {
		return all(winter.AddDate(0, 6, 0), time.Date(2024, 7, 1, 0, 0, 0, 0, time.UTC).In(berlin).Format("15:04"))
	})

	rules, err := time.LoadLocationFromTZData("Nowhere/Known", summerTimeRules())
	if err != nil {
		t.Fatal(err)
	}
	private, never := time.Date(2024, 1, 1, 0, 0, 0, 0, rules), variable(time.Time{})
	arrives(t, "[+01:00 true true]", func() any {
		return all(private.AddDate(0, 6, 0).Format("-07:00"), private.Location() == rules, never == time.Time{}) //nolint:staticcheck // The fields must match too.
	})

	leftmost, longest := regexp.MustCompile(`a|ab`), regexp.MustCompilePOSIX(`a|ab`)
	arrives(t, "[a ab]", func() any { return all(leftmost.FindString("ab"), longest.FindString("ab")) })

	integer, fraction, float := new(big.Int).Lsh(big.NewInt(1), 70), big.NewRat(1, 3), big.NewFloat(1.5)
	arrives(t, "[1180591620717411303424 1/3 1.5]", func() any { return all(integer, fraction, float) })

	address := &url.URL{Scheme: "https", User: url.UserPassword("u", "p"), Host: "example.com"}
	arrives(t, "https://u:p@example.com", func() any { return address })

	fresh, used := strings.NewReplacer("ab", "1", "c", "22"), strings.NewReplacer("a", "b")
	_ = used.Replace("a")
	arrives(t, "[122 bb]", func() any { return all(fresh.Replace("abc"), used.Replace("ab")) })

	guarded := &struct {
		sync.Mutex
		rw      sync.RWMutex
		n       atomic.Int64
		latest  atomic.Pointer[counter]
		builder strings.Builder
	}{}
	guarded.n.Store(4)
	guarded.latest.Store(&counter{name: "latest"})
	guarded.builder.WriteString("a")
	arrives(t, "[true true 4 latest ab]", func() any {
		guarded.builder.WriteString("b")
		return all(guarded.TryLock(), guarded.rw.TryRLock(), guarded.n.Load(), guarded.latest.Load(), guarded.builder.String())
	})

	encoding, buffer, reader := variable(base64.StdEncoding), bytes.NewBufferString("buffer"), strings.NewReader("reader")
	files := variable(embedded)
	arrives(t, "[YQ== buffer 6 //go:build]", func() any {
		source, _ := files.ReadFile("peer_test.go")
		return all(encoding.EncodeToString([]byte("a")), buffer, reader.Len(), string(source[:10]))
	})

	queue := list.New()
	queue.PushBack("first")
	queue.PushBack("last")
	script, typ, background := variable(unicode.Greek), reflect.TypeOf(variable(counter{})), variable(context.Background())
	arrives(t, "[first true true <nil>]", func() any {
		return all(queue.Back().Prev().Value, unicode.Is(script, 'π'), typ == reflect.TypeFor[counter](), background.Err())
	})
}

func TestHandlesAreInternedAgain(t *testing.T) {
	prefix, zoned, word := netip.MustParsePrefix("10.0.0.0/8"), netip.MustParseAddr("fe80::1%eth0"), unique.Make("word")
	arrives(t, "[true true true]", func() any {
		return all(prefix.Contains(netip.MustParseAddr("10.1.2.3")), zoned == netip.MustParseAddr("fe80::1%eth0"), word == unique.Make("word"))
	})
}

func TestLocalTimeIsTheSenders(t *testing.T) {
	local, utc, moment := variable(time.Local), variable(time.UTC), time.Unix(1e9, 0)
	want := moment.Format(time.RFC3339)
	arrives(t, fmt.Sprint(all(want, want, true)), func() any {
		return all(moment.Format(time.RFC3339), time.Unix(1e9, 0).In(local).Format(time.RFC3339), utc == time.UTC)
	})
	if got, err := remotely(t, func() any { return time.Unix(1e9, 0).Format("-07:00") }); got != "+05:45" {
		t.Fatalf("the peer's own zone is %s, so this test shows nothing (error %v)", got, err)
	}
	data, err := closure.Marshal(local)
	if got, _ := closure.Unmarshal[*time.Location](data); got != time.Local {
		t.Errorf("in the same zone, time.Local arrives as %p (error %v)", got, err)
	}
}

var (
	settings = struct {
		limit int
		names map[string][]int
	}{limit: 1, names: map[string][]int{"a": {1}, "b": {2}, "c": {3}, "d": nil}}
	stopWords = []string{"the", "a"}
	withFile  = struct{ out *os.File }{os.Stdout}
	threshold int
)

func init() { flag.IntVar(&threshold, "threshold", 5, "a flag that the tests change") }

func TestPointersToPackageVariables(t *testing.T) {
	p := variable(&settings)
	f := func() any { return all(p == &settings, p.names["b"]) }
	arrives(t, "[true [2]]", f)

	settings.names["b"][0]++
	_, err := remotely(t, f)
	settings.names["b"][0]--
	mentions(t, err, "traps_test.go:", "package-level variable that has another value")

	limit := variable(&threshold)
	arrives(t, "5", func() any { return *limit })
	threshold = 6
	_, err = remotely(t, func() any { return *limit })
	threshold = 5
	mentions(t, err, "limit, of type *int", "package-level variable")

	holder := variable(&withFile)
	refused(t, func() any { return holder }, "traps_test.go:", ").out, of type os.File")

	// A slice is copied, wherever its elements lie.
	words := variable(stopWords)
	words[1] = "an"
	arrives(t, "[the an]", func() any { return words })
	words[1] = "a"
}

func TestPackageVariablesDoNotTravel(t *testing.T) {
	threshold = 6
	defer func() { threshold = 5 }()
	if got, err := remotely(t, func() any { return threshold }); got != "5" {
		t.Errorf("got %s, error %v", got, err)
	}
}

var (
	errPlain     = errors.New("plain")
	errFormatted = fmt.Errorf("formatted: %w", errPlain)
)

func TestSentinelsKeepTheirIdentity(t *testing.T) {
	copies := variable([]error{io.EOF, errPlain, errFormatted, errors.New("plain")})
	arrives(t, "[true true true false]", func() any {
		return all(errors.Is(copies[0], io.EOF), errors.Is(copies[1], errPlain), errors.Is(copies[2], errFormatted), errors.Is(copies[3], errPlain))
	})
}

var defaultCounter = variable(&counter{name: "default"})

func TestHeapPointersLoseTheirIdentity(t *testing.T) {
	c := defaultCounter
	if got, err := remotely(t, func() any { return all(c == defaultCounter, c) }); got != "[false default]" {
		t.Errorf("got %s, error %v", got, err)
	}
}

func TestAliasesStayAliases(t *testing.T) {
	numbers := variable(make([]int, 8))
	left, right, element, pair := numbers[:4:4], numbers[2:], &numbers[3], (*[2]int)(numbers[3:])
	arrives(t, "[[0 0 0 9] [0 9 0 0 0 0] [9 0]]", func() any { *element = 9; return all(left, right, *pair) })

	type record struct {
		id    int
		names [3]string
		self  *record
	}
	records := variable(make([]record, 2))
	records[1].self = &records[1]
	names, id, last := records[1].names[1:], &records[1].id, &records[1]
	arrives(t, "[7 [ b ] true]", func() any {
		names[0], *id = "b", 7
		return all(last.id, last.names, last.self == last)
	})

	one := map[string]any{}
	one["self"] = one
	other := variable(one)
	arrives(t, "[2 2]", func() any { one["k"] = 1; return all(len(other), len(one["self"].(map[string]any))) })

	short := variable([]string{"a", "b", "c"})[:1]
	arrives(t, "[3 [a b c]]", func() any { return all(cap(short), short[:3]) })
}

func TestRowsOfOneArrayAreExploredOnce(t *testing.T) {
	const n = 50_000 // Exploring each row to its capacity would take 10⁹ steps.
	cells, rows := make([]*int, n), make([][]*int, n)
	for i := range n {
		cells[i], rows[n-1-i] = new(i), cells[i:i+1]
	}
	arrives(t, "[49999 0 true]", func() any { return all(*rows[0][0], *rows[n-1][0], &rows[1][:2][1] == &rows[0][0]) })
}

func TestLongRing(t *testing.T) {
	type node struct{ next *node }
	n := 1_000_000
	if testing.Short() {
		n = 20_000
	}
	first := &node{}
	first.next = first
	for range n - 1 {
		first.next = &node{first.next}
	}
	arrives(t, fmt.Sprint(n), func() any {
		length := 1
		for p := first.next; p != first; p = p.next {
			length++
		}
		return length
	})
}

//go:noinline
func equalTo[T comparable](captured T, current func() T) func() any {
	return func() any { return captured == current() }
}

//go:noinline
func returning[T any](v T) func() any { return func() any { return v } }

//go:noinline
func returningFirst[T any](vs []T) func() any { return func() any { return vs[0] } }

//go:noinline
func returningBoxed[T any](v T) func() any {
	var boxed any = v
	return func() any { return boxed.(T) }
}

func TestShapeTypes(t *testing.T) {
	refused(t, returning(&counter{}), "type parameter that stands for a pointer")
	refused(t, returningFirst([]*counter{{}}), "type parameter that stands for a pointer")
	arrives(t, "boxed", returningBoxed(&counter{name: "boxed"}))
	arrives(t, "<nil>", returning[*int](nil))
	arrives(t, "true", equalTo(&settings.limit, func() *int { return &settings.limit }))
	arrives(t, "true", equalTo(io.EOF, func() error { return io.EOF }))
	arrives(t, "true", equalTo[fmt.Stringer](counter{n: 1}, func() fmt.Stringer { return counter{n: 1} }))
	arrives(t, "true", equalTo(netip.IPv6Loopback(), netip.IPv6Loopback))
	arrives(t, "true", equalTo(time.Unix(1, 0).UTC(), func() time.Time { return time.Unix(1, 0).UTC() }))
	refused(t, equalTo(*os.Stdout, nil), "hidden state")
}

func TestWhatReflectMadeIsRefused(t *testing.T) {
	made := reflect.StructOf([]reflect.StructField{{Name: "MadeAtRunTime", Type: reflect.TypeFor[int]()}})
	refused(t, capturing(reflect.Zero(made).Interface()), "its type was made by package reflect")
	refused(t, capturing(made), "reflect.rtype")
	f := reflect.MakeFunc(reflect.TypeFor[func()](), func([]reflect.Value) []reflect.Value { return nil })
	refused(t, capturing(f.Interface()), "a function made by package reflect")
}
