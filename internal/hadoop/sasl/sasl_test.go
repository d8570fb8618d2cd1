package sasl

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
)

func TestDigestMatchesTheExampleInRFC2831(t *testing.T) {
	d := Digest{User: "chris", Password: "secret", URI: "imap/elwood.innosoft.com", clientNonce: "OA6MHXh6VqTrRk"}
	response, err := d.Step([]byte(`realm="elwood.innosoft.com",nonce="OA6MG9tEQGm2hh",qop="auth",algorithm=md5-sess,charset=utf-8`))
	if got := directives(response)["response"]; got != "d388dad90d4bbd760a152321f2143af7" || err != nil {
		t.Errorf("response = %s, %v", got, err)
	}
	if layer, err := d.Finish([]byte("rspauth=ea40f60335c427b5527b84dbabcdfffd")); layer != nil || err != nil {
		t.Errorf("got %v, %v", layer, err)
	}
	if _, err := d.Finish([]byte("rspauth=ea40f60335c427b5527b84dbabcdfffe")); err == nil {
		t.Error("a wrong proof was accepted")
	}
}

func TestPolicyNeverSettlesForLess(t *testing.T) {
	for _, c := range []struct {
		asked   string
		offered Protection
		want    string
	}{
		{"", Integrity | Privacy, "integrity"},
		{"PRIVACY authentication", Authentication | Privacy, "privacy"},
		{"privacy authentication", Authentication, "authentication"},
		{"integrity", Authentication | Privacy, "privacy"},
		{"privacy", Authentication | Integrity, "p asks for privacy, but the daemon offers only authentication or integrity"},
	} {
		policy, _ := ParsePolicy("p", strings.Fields(c.asked))
		level, err := policy.Choose(c.offered)
		if got := fmt.Sprint(level); got != c.want && fmt.Sprint(err) != c.want {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

// Hadoop's daemons check the format, in the Kerberos suite. This checks what they never send.
func TestLayerRefusesChangedAndReplayedMessages(t *testing.T) {
	for _, cipher := range []string{"", tripleDES, rc4Cipher} {
		newLayer := func() digestLayer {
			return digestLayer{newDirection([]byte("key"), "way", cipher), newDirection([]byte("key"), "way", cipher)}
		}
		wrapped, _ := newLayer().Wrap([]byte("a message"))
		if hidden := !bytes.Contains(wrapped, []byte("message")); hidden != (cipher != "") {
			t.Errorf("%q: hidden is %v", cipher, hidden)
		}
		for i := range wrapped {
			changed := bytes.Clone(wrapped)
			changed[i] ^= 1
			for _, bad := range [][]byte{changed, bytes.Clone(wrapped[:i])} {
				if _, err := newLayer().Unwrap(bad); !errors.Is(err, ErrTampered) {
					t.Errorf("%q, at byte %d: got %v", cipher, i, err)
				}
			}
		}

		var queue [][]byte
		stream := &Stream{
			Layer: newLayer(),
			Send:  func(b []byte) error { queue = append(queue, b); return nil },
			Receive: func() (b []byte, _ error) {
				b, queue = queue[0], append(queue[1:], bytes.Clone(queue[0])) // each comes again in the end
				return b, nil
			},
		}
		data := bytes.Repeat([]byte("0123456789"), maxMessage/4)
		_, _ = stream.Write(data)
		if got, err := io.ReadAll(stream); !bytes.Equal(got, data) || !errors.Is(err, ErrTampered) || len(queue) != 3 {
			t.Errorf("%q: got %d bytes in %d messages, %v", cipher, len(got), len(queue), err)
		}
	}
}
