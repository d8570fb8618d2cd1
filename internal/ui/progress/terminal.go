package progress

import (
	"os"

	"golang.org/x/term"
)

// Stderr returns standard error, or nil unless it is a terminal that can move its cursor.
func Stderr() Terminal {
	if !isTerminal(os.Stderr) || os.Getenv("TERM") == "dumb" || !enableControls(os.Stderr) {
		return nil
	}
	return console{os.Stderr}
}

type console struct{ *os.File }

func (c console) Size() (columns, rows int) {
	if !inForeground(c.File) {
		return 0, 0
	}
	columns, rows, err := term.GetSize(int(c.Fd()))
	if err != nil || columns == 0 || rows == 0 { // a bare pseudo-terminal has no size
		return 80, 24
	}
	return columns, rows
}

func (console) ShowsResults() bool { return isTerminal(os.Stdout) }

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
