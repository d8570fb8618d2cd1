package shuffle

import (
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/frame"
)

// Compression says how frames are compressed when they leave memory. The zero value compresses nothing.
type Compression struct {
	// Output is for map output, and Spills for sorted runs.
	Output, Spills frame.Codec
	// StaysLocal says that no other executor will fetch the output.
	StaysLocal bool
}

// CompressionOf reads the settings.
func CompressionOf(settings conf.Values) (c Compression) {
	codec := frame.S2
	if conf.CompressionCodec.Get(settings) == "zstd" {
		codec = frame.Zstd
	}
	if conf.ShuffleCompress.Get(settings) {
		c.Output = codec
	}
	if conf.SpillCompress.Get(settings) {
		c.Spills = codec
	}
	return c
}

// A sorted run, like map output that stays local, is read back soon, and mostly from the page cache.
// S2 then costs more time than it saves, unless the frames shrink a lot. Whoever chose zstd wants the room.

func (c Compression) forRuns() frame.Compressor {
	return frame.Compressor{Codec: c.Spills, Demanding: c.Spills == frame.S2}
}

func (c Compression) forOutput() frame.Compressor {
	return frame.Compressor{Codec: c.Output, Demanding: c.Output == frame.S2 && c.StaysLocal}
}
