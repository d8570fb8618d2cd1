package control

import (
	"reflect"
	"testing"

	"github.com/hibana-go/hibana/internal/data/codec"
	"github.com/hibana-go/hibana/internal/data/frame"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/task"
)

func TestEveryKindOfSplitArrivesAsItLeft(t *testing.T) {
	type ring struct{ next *ring }
	circle := new(ring)
	circle.next = circle
	file := storage.File{Path: storage.Path{Scheme: "file", Name: "/a"}, Size: 9, Version: storage.Version{Modified: -1, Sample: 3}}
	for _, c := range []struct {
		data     any
		isPlain  bool
		minBytes int
	}{
		{storage.Split{File: file, Start: 1, End: 9, Hosts: []string{"a"}}, true, 0},
		{[]frame.Frame{make([]byte, 300), make([]byte, 200)}, true, 500},
		{[]frame.Frame(nil), true, 0},
		{circle, false, 1},
		{make([]int64, 100), false, 800},
	} {
		sent, size, err := NewSplit(task.BlockID{RDD: 1}, c.data, nil)
		if err != nil || size < c.minBytes || (sent.Plain != nil) != c.isPlain {
			t.Fatalf("%T became %+v, of %d bytes: %v", c.data, sent, size, err)
		}
		var received Split
		encoded, err := codec.For[Split]().Append(nil, &sent)
		if err == nil {
			_, err = codec.For[Split]().Decode(encoded, &received)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got, err := received.Data(nil); err != nil || !reflect.DeepEqual(got, c.data) {
			t.Errorf("%#v arrived as %#v: %v", c.data, got, err)
		}
	}
}
