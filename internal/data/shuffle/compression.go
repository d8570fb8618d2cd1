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
