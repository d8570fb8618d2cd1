package rpc

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
)

// A handshake reveals a public key against which guesses can be tried, so a short secret is refused.
const (
	minKeyLength = 32
	maxKeyLength = 4096
)

// Key is a shared secret. It is text, so that its file can be copied by any means, and it never prints.
type Key []byte

// NewKey returns a key of 256 random bits.
func NewKey() Key {
	var random [32]byte
	rand.Read(random[:])
	return hex.AppendEncode(nil, random[:])
}

const hiddenKey = "(hidden)"

// Format implements [fmt.Formatter].
func (Key) Format(f fmt.State, _ rune) { fmt.Fprint(f, hiddenKey) }

// LogValue implements [slog.LogValuer].
func (Key) LogValue() slog.Value { return slog.StringValue(hiddenKey) }

// WriteFile makes a file that only its owner can read. The file appears whole, and never replaces
// another: the error then matches [fs.ErrExist].
func (k Key) WriteFile(path string) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".key-") // mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.WriteString(string(k) + "\n")
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Link(f.Name(), path)
}

// ReadKeyFile reads a key, ignoring the white space around it. It refuses a file that other users may open.
func ReadKeyFile(path string) (Key, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(f, maxKeyLength+1))
	if err != nil {
		return nil, err
	}
	if mode := info.Mode().Perm(); mode&0o077 != 0 && runtime.GOOS != "windows" {
		return nil, fmt.Errorf("%s holds a secret but is open to other users (mode %04o); chmod it to 0600", path, mode)
	}
	key := bytes.TrimSpace(content)
	if len(key) < minKeyLength || len(content) > maxKeyLength {
		return nil, fmt.Errorf("%s must hold a secret of %d to %d random characters", path, minKeyLength, maxKeyLength)
	}
	return key, nil
}

// EnsureKeyFile is like [ReadKeyFile], but first makes the file and its folder if they are missing.
// Processes that call it at once get the same key.
func EnsureKeyFile(path string) (Key, error) {
	if key, err := ReadKeyFile(path); !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if err := NewKey().WriteFile(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return ReadKeyFile(path)
}
