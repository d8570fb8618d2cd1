package conf

import "strings"

// Settings of what shuffles write and send.
var (
	ShuffleCompress = declare("spark.shuffle.compress", "true", boolean,
		"Compress map output that goes to disk or to another machine, where that saves at least an eighth; in local mode, two thirds, unless the codec is zstd.")
	SpillCompress = declare("spark.shuffle.spill.compress", "true", boolean,
		"Compress the sorted runs that tasks spill, where that saves two thirds, or an eighth with zstd.")
	CompressionCodec = declare("spark.io.compression.codec", "snappy", compressionCodec,
		"How shuffles are compressed: zstd, which is smaller, or snappy, lz4 or lzf, which all stand for the fast codec S2.")
	ForceChoices = declare("hibana.testing.forceChoices", "false", boolean,
		"For Hibana's own tests: make the engine's choices for large or skewed data, such as sharing a partition, on any data.")
)

// compressionCodec also takes the names of Spark's classes.
func compressionCodec(s string) (string, error) {
	short := strings.TrimSuffix(strings.TrimPrefix(s, "org.apache.spark.io."), "CompressionCodec")
	return oneOf("snappy", "lz4", "lzf", "zstd")(short)
}
