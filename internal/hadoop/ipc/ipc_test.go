package ipc

import (
	"bytes"
	"context"
	"errors"
	"net"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/hadoop/pb"
)

func TestParseTokens(t *testing.T) {
	want := []Token{{bytes.Repeat([]byte("i"), 300), bytes.Repeat([]byte("p"), 128), "KIND", "s"}}
	writable := writableTokens + "\x01\x01a" + "\x8e\x01\x2c" + string(want[0].Identifier) +
		"\x8f\x80" + string(want[0].Password) + "\x04KIND\x01s"
	protobuf := pb.AppendDelimited([]byte(protobufTokens), credentials{[]credentialsKV{{"a", want[0]}}})
	for _, file := range [][]byte{[]byte(writable), protobuf} {
		if got, err := ParseTokens(file); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("format %d: got %v, %v", file[4], got, err)
		}
		for n := range file {
			if _, err := ParseTokens(file[:n]); err == nil {
				t.Errorf("format %d: the first %d bytes were accepted", file[4], n)
			}
		}
	}
	if got, err := ParseTokens(EncodeTokens(nil)); err != nil || got != nil {
		t.Errorf("no tokens: got %v, %v", got, err)
	}
	if got := string(EncodeTokens(want)); got != strings.Replace(writable, "\x01a", "\x01s", 1)+"\x00" {
		t.Errorf("encoded as %q", got)
	}
}

func TestRemoteErrorDropsTheStackTrace(t *testing.T) {
	err := NewRemoteError("a.b.Outer$InvalidToken", "a.b.Outer$InvalidToken: it has\nexpired\n\tat a.b.C.d(C.java:1)\n")
	if err.Error() != "it has expired" || !IsRemote(err, "InvalidToken") {
		t.Errorf("got %#v", err)
	}
}

// listen serves each connection with a fixed reply, and then holds it open.
func listen(t *testing.T, reply string) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	go func() {
		for {
			conn, err := l.Accept()
			if err != nil {
				return
			}
			defer conn.Close()
			_, _ = conn.Write([]byte(reply))
		}
	}()
	return l
}

func call(ctx context.Context, patience time.Duration, listeners ...net.Listener) error {
	d := Daemon{Name: "NameNode", Source: "some.setting", ConnectTimeout: patience}
	for _, l := range listeners {
		d.Addresses = append(d.Addresses, l.Addr().String())
	}
	c := NewClient(d)
	defer c.Close()
	return c.Call(ctx, "m", pb.Empty{}, &pb.Empty{})
}

func TestUnreachableDaemonIsNamedWithEveryAddress(t *testing.T) {
	a, b := listen(t, ""), listen(t, "")
	a.Close()
	b.Close()
	err := call(t.Context(), 50*time.Millisecond, a, b)
	for _, want := range []string{"cannot reach the NameNode (some.setting)", a.Addr().String(), b.Addr().String(), "refused"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want it to contain %q", err, want)
		}
	}
}

func TestWebPortIsRefusedWithoutRetries(t *testing.T) {
	err := call(t.Context(), time.Hour, listen(t, "HTTP/1.1 400 Bad Request\r\n\r\n"))
	if err == nil || !strings.Contains(err.Error(), "web port") {
		t.Errorf("got %v", err)
	}
}

func TestCancellationEndsACallToASilentDaemon(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := call(ctx, time.Hour, listen(t, "")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}
