package logline

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestClockAgreesWithAFullParse(t *testing.T) {
	const stamp = "05/Feb/2025:18:30:00 +0100"
	random := rand.New(rand.NewPCG(1, 1))
	var c Clock
	timestamp := []byte(stamp)
	for range 20_000 {
		if random.IntN(3) == 0 {
			copy(timestamp, stamp)
		}
		timestamp[random.IntN(len(timestamp))] = "0123456789:/- x"[random.IntN(15)]
		want, wantOK := ParseTime(string(timestamp))
		if got, ok := c.Unix(&Entry{Timestamp: string(timestamp)}); ok != wantOK || ok && got != want.Unix() {
			t.Fatalf("%s: got %d, %v; want %d, %v", timestamp, got, ok, want.Unix(), wantOK)
		}
	}
}

func TestUnixTimesInEveryUnit(t *testing.T) {
	want := sampleTime.Add(310 * time.Millisecond)
	for _, s := range []string{"1772618405.31", "1772618405310", "1772618405310.0", "1772618405310000", "1772618405310000000"} {
		if got, ok := parseUnix(s); !ok || !got.Equal(want) {
			t.Errorf("%s: got %v, %v", s, got, ok)
		}
	}
	for _, s := range []string{"", "42", "20260304100005", "1772618405.3x"} {
		if got, ok := parseUnix(s); ok {
			t.Errorf("%s: got %v", s, got)
		}
	}
}
