package shuffle

import (
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/data/frame"
)

// Compression says how frames are compressed when they leave memory. The zero value compresses nothing.
type Compression struct {
	// Output is for map output, and Spills for sorted runs.
	Output, Spills frame.Codec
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

// forRuns returns the compressor of a sorted run. A run is read once, soon, by the task that wrote it, and so mostly
// from the page cache. S2 costs more time than that saves unless the run shrinks a lot. Whoever chose zstd wants the room.
func (c Compression) forRuns() frame.Compressor {
	return frame.Compressor{Codec: c.Spills, Demanding: c.Spills == frame.S2}
}
