package conf

import (
	"errors"
	"maps"
	"strconv"
	"strings"
	"time"
)

// LogPrefix starts the name of each setting of log rotation.
const LogPrefix = "spark.executor.logs.rolling."

// Settings of log rotation.
var (
	LogStrategy = declare(LogPrefix+"strategy", "size", logStrategy,
		"What starts a new file of an executor's output, on a standalone cluster or YARN: `size`, `time`, or an empty value for never.")
	LogMaxSize = declare(LogPrefix+"maxSize", "64m", size(1),
		"The size at which the strategy `size` starts a new file.")
	LogInterval = declare(LogPrefix+"time.interval", "daily", logInterval,
		"How often the strategy `time` starts a new file: daily, hourly, minutely or a number of seconds.")
	LogRetainedFiles = declare(LogPrefix+"maxRetainedFiles", "4", atLeast(-1),
		"The rotated files to keep of each log, beside the current one. 0 or -1 keeps all.")
	LogCompression = declare(LogPrefix+"enableCompression", "false", boolean,
		"Whether rotated files are compressed with gzip.")
)

// GivenLogSettings returns the settings of log rotation that the user gave.
func GivenLogSettings(v Values) map[string]string {
	given := maps.Clone(v.given)
	maps.DeleteFunc(given, func(name, _ string) bool { return !strings.HasPrefix(name, LogPrefix) })
	return given
}

func logStrategy(s string) (string, error) {
	if s == "" {
		return "", nil
	}
	return oneOf("size", "time")(s)
}

func logInterval(s string) (time.Duration, error) {
	if named, ok := map[string]time.Duration{"daily": 24 * time.Hour, "hourly": time.Hour, "minutely": time.Minute}[s]; ok {
		return named, nil
	}
	seconds, err := strconv.ParseInt(s, 10, 32)
	if err != nil || seconds < 1 {
		return 0, errors.New("want daily, hourly, minutely or a number of seconds")
	}
	return time.Duration(seconds) * time.Second, nil
}
