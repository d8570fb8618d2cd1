package exchange

import (
	"math/bits"

	"github.com/hibana-go/hibana/internal/data/frame"
)

// Resumed returns the frames that open gives for a place. When they fail, it asks elsewhere for another place
// with the same data, and goes on there from the frame that it had reached. It gives up, with the latest error,
// if there is no other place or what is there begins differently.
func Resumed[Place any](first Place, open func(Place) frame.Stream, elsewhere func(failed Place, why error) (Place, bool)) frame.Stream {
	return func(yield func(frame.Frame, error) bool) {
		var passed prefix
		var failure error
		for place, found := first, true; found; place, found = elsewhere(place, failure) {
			var read prefix
			var err error
			for f, readErr := range open(place) {
				if err = readErr; err != nil {
					break
				}
				repeated := read.frames < passed.frames
				read.add(f)
				if !repeated {
					passed = read
					if !yield(f, nil) {
						return
					}
				} else if read.frames == passed.frames && read != passed {
					break
				}
			}
			if err == nil && read == passed {
				return
			}
			if err == nil { // it is shorter than what was passed on, or differs from it
				break
			}
			failure = err
		}
		yield(nil, failure)
	}
}

// prefix identifies the first frames of a stream.
type prefix struct {
	frames int
	digest uint64
}

func (p *prefix) add(f frame.Frame) {
	p.frames++
	p.digest = (bits.RotateLeft64(p.digest, 23) ^ f.Sum()) * 0x9e3779b97f4a7c15
}
