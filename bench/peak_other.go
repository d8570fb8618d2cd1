//go:build !linux

package main

import (
	"math"
	"os"
)

func forgetOwnPeak() {}

func peakBytes(*os.ProcessState) float64 { return math.NaN() }

func bytesWritten() float64 { return math.NaN() }
