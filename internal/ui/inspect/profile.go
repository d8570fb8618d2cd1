package inspect

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Frame is a function as called along one path, with the samples taken in it and below it.
// Values are nanoseconds in a CPU profile, and live bytes in a heap profile.
type Frame struct {
	Function    string
	Self, Total int64
	// Calls has the costliest first.
	Calls []*Frame
}

// Field numbers of pprof's profile.proto. Its own reader is not used because it compiles twenty
// regular expressions at the start of every program that links it.
const (
	profileSample, profileLocation, profileFunction, profileString = 2, 4, 5, 6

	sampleLocation, sampleValue = 1, 2
	locationID, locationLine    = 1, 4
	lineFunction                = 1
	functionID, functionName    = 1, 2
)

// CallTree folds a profile that the Go runtime wrote into a tree, whose root has no name.
func CallTree(profile []byte) (*Frame, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(profile))
	if err == nil {
		profile, err = io.ReadAll(unzipped)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the profile: %w", err)
	}
	top := message(profile)
	stacks := functionsByLocation(top)
	root := new(Frame)
	for _, sample := range top.messages(profileSample) {
		value := int64(last(sample.numbers(sampleValue))) // in both kinds, the last is the one that counts
		if value == 0 {
			continue
		}
		frame := root
		frame.Total += value
		for _, location := range slices.Backward(sample.numbers(sampleLocation)) {
			for _, function := range slices.Backward(stacks[location]) {
				frame = frame.call(function)
				frame.Total += value
			}
		}
		frame.Self += value
	}
	root.sort()
	return root, nil
}

// functionsByLocation lists the functions inlined at each location, innermost first.
func functionsByLocation(profile message) map[uint64][]string {
	texts, names := profile.messages(profileString), map[uint64]string{}
	for _, f := range profile.messages(profileFunction) {
		if i := last(f.numbers(functionName)); i < uint64(len(texts)) {
			names[last(f.numbers(functionID))] = string(texts[i])
		}
	}
	stacks := map[uint64][]string{}
	for _, l := range profile.messages(profileLocation) {
		id := last(l.numbers(locationID))
		for _, line := range l.messages(locationLine) {
			stacks[id] = append(stacks[id], names[last(line.numbers(lineFunction))])
		}
	}
	return stacks
}

func (f *Frame) call(function string) *Frame {
	i := slices.IndexFunc(f.Calls, func(c *Frame) bool { return c.Function == function })
	if i < 0 {
		i, f.Calls = len(f.Calls), append(f.Calls, &Frame{Function: function})
	}
	return f.Calls[i]
}

func (f *Frame) sort() {
	slices.SortStableFunc(f.Calls, func(a, b *Frame) int { return cmp.Compare(b.Total, a.Total) })
	for _, c := range f.Calls {
		c.sort()
	}
}

// message is an encoded protocol buffer.
type message []byte

// messages returns each occurrence of a field, without its tag and length.
func (m message) messages(field protowire.Number) (found []message) {
	for len(m) > 0 {
		number, kind, size := protowire.ConsumeField(m)
		if size < 0 {
			break
		}
		if number == field {
			value := m[protowire.SizeTag(number):size]
			if kind == protowire.BytesType {
				value, _ = protowire.ConsumeBytes(value)
			}
			found = append(found, value)
		}
		m = m[size:]
	}
	return found
}

// numbers returns a field of varints, whether packed or not.
func (m message) numbers(field protowire.Number) (found []uint64) {
	for _, packed := range m.messages(field) {
		for v, size := protowire.ConsumeVarint(packed); size > 0; v, size = protowire.ConsumeVarint(packed) {
			found, packed = append(found, v), packed[size:]
		}
	}
	return found
}

func last(numbers []uint64) uint64 {
	if len(numbers) == 0 {
		return 0
	}
	return numbers[len(numbers)-1]
}
