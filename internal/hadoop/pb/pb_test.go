package pb

import (
	"bytes"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

type inner struct {
	N int32 `pb:"1"`
}

type sample struct {
	Plain    int32   `pb:"1"`
	ZigZag   int64   `pb:"2,zigzag"`
	Fixed32  int32   `pb:"3,fixed"`
	Fixed64  int64   `pb:"4,fixed"`
	Flag     bool    `pb:"5"`
	Text     string  `pb:"6,optional"`
	Pointer  *inner  `pb:"7"`
	Messages []inner `pb:"8"`
	Numbers  []int32 `pb:"9"`
}

func TestWireFormat(t *testing.T) {
	got := Marshal(sample{Plain: -1, ZigZag: -3, Fixed32: 1, Fixed64: 2, Messages: []inner{{150}}, Numbers: []int32{0, 1}})
	want := "\x08\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01" + "\x10\x05" + "\x1d\x01\x00\x00\x00" +
		"\x21\x02\x00\x00\x00\x00\x00\x00\x00" + "\x28\x00" + "\x42\x03\x08\x96\x01" + "\x48\x00\x48\x01"
	if string(got) != want {
		t.Errorf("got  %x\nwant %x", got, want)
	}
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Make[sample]().Draw(t, "message")
		want.Messages, want.Numbers = append([]inner(nil), want.Messages...), append([]int32(nil), want.Numbers...)
		encoded := Marshal(want)
		var got sample
		if err := Unmarshal(encoded, &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v", got, err)
		}
		var first inner
		if err := Unmarshal(encoded, &first); err != nil || first.N != want.Plain {
			t.Fatalf("skipping unknown fields: got %+v, %v", first, err)
		}
	})
}

func TestDamagedMessagesAreErrors(t *testing.T) {
	for _, b := range [][]byte{{0x08}, {0x0a, 0x00}, {0x1d, 1}, {0x32, 5, 'a'}, {0x3a, 1, 0x08}, bytes.Repeat([]byte{0xff}, 12)} {
		if err := Unmarshal(b, &sample{}); err == nil {
			t.Errorf("%x was accepted", b)
		}
	}
}
