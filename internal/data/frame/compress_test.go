package frame

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

func frameOf(records []byte) Frame { return Seal(append(Begin(nil), records...), 7) }

func TestCompressedFramesComeBackWhole(t *testing.T) {
	for _, codec := range []Codec{S2, Zstd} {
		c := Compressor{Codec: codec}
		for _, repeats := range []int{100, 3000, 100_000, 100} {
			f := frameOf(bytes.Repeat([]byte("GET /a 200"), repeats))
			stored := c.Compress(f)
			if len(stored) > len(f)/4 {
				t.Errorf("codec %d made %d bytes of %d", codec, len(stored), len(f))
			}
			read, err := Read(bytes.NewReader(stored), int64(len(stored)))
			if err == nil {
				read, err = read.Expand()
			}
			if err != nil || !bytes.Equal(read, f) {
				t.Errorf("codec %d gave back %d bytes of %d, and %v", codec, len(read), len(f), err)
			}
		}
	}
}

func TestDamageToACompressedFrameIsNoticed(t *testing.T) {
	stored := (&Compressor{Codec: S2}).Compress(frameOf(make([]byte, 1000)))
	for i := range stored {
		damaged := slices.Clone(stored)
		damaged[i] ^= 1
		if !errors.Is(damaged.Check(), ErrCorrupt) || !errors.Is(stored[:i].Check(), ErrCorrupt) {
			t.Errorf("damage at byte %d went unnoticed", i)
		}
	}
}

func TestADemandingCompressorLeavesAFrameThatOnlyHalves(t *testing.T) {
	half := make([]byte, 4000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(half[:2000]) // it never fails
	compresses := func(demanding bool, records []byte) bool {
		return (&Compressor{Codec: S2, Demanding: demanding}).Compress(frameOf(records)).IsCompressed()
	}
	if !compresses(false, half) || compresses(true, half) || !compresses(true, half[1500:]) {
		t.Errorf("a half: %v, and %v on demand; a fifth: %v", compresses(false, half), compresses(true, half), compresses(true, half[1500:]))
	}
}

func TestCompressionStopsWhereItDoesNotPayAndResumes(t *testing.T) {
	noise := make([]byte, 4000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it never fails
	c, random, zeros, tries := Compressor{Codec: S2}, frameOf(noise), frameOf(make([]byte, 4000)), 0
	for range 1000 {
		if c.skipping == 0 {
			tries++
		}
		if c.Compress(random).IsCompressed() {
			t.Fatal("random bytes were stored compressed")
		}
	}
	if tries > 25 {
		t.Errorf("%d of 1,000 random frames were tried", tries)
	}
	for range maxSkipped {
		c.Compress(zeros)
	}
	if !c.Compress(zeros).IsCompressed() {
		t.Error("compression did not resume")
	}
}
