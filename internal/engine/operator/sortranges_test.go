package operator

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestASampleOfLargeKeysFitsItsRoomAndIsFair(t *testing.T) {
	const records, size, room, keySize = 200, 100, 128 << 10, 16 << 10
	padding := strings.Repeat("x", keySize-3)
	for mayShorten, wantKeys := range map[bool]int{false: room / keySize, true: size} {
		var quarters [4]int
		const trials = 100
		for seed := range uint64(trials) {
			r := &reservoir{size: size, room: room, mayShorten: mayShorten, weight: 1, random: rand.New(rand.NewPCG(seed, 0))}
			for i := range records {
				if r.wantsNext() {
					r.keep(fmt.Appendf(nil, "%d  %s", 4*i/records, padding))
				}
			}
			if bytes := len(strings.Join(r.Keys, "")); bytes > room || len(r.Keys) != wantKeys {
				t.Fatalf("%d keys take %d bytes; want %d in %d", len(r.Keys), bytes, wantKeys, room)
			}
			for _, key := range r.Keys {
				quarters[key[0]-'0']++
			}
		}
		for _, n := range quarters {
			if want := trials * wantKeys / 4; n < want*3/4 || n > want*5/4 {
				t.Errorf("the quarters of the input gave %v keys", quarters)
			}
		}
	}
}
