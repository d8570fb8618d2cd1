package codec

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"net/netip"
	"net/url"
	"reflect"
	"regexp"
	"testing"
	"time"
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
func roundTrip[T any](t testing.TB, v T) T {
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

func survives[T any](t testing.TB, v T) {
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
