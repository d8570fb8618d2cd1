package repl

import (
	"bufio"
	"errors"
	"io"
	"strings"
)

// lineReader is where input comes from.
type lineReader interface {
	// readLine is given the entry's earlier lines. It returns [ErrInterrupted] if the user discards them.
	readLine(pending string) (string, error)
	remember(entry string)
	close()
}

type scriptReader struct{ *bufio.Reader }

func newScriptReader(r io.Reader) scriptReader { return scriptReader{bufio.NewReader(r)} }

func (r scriptReader) readLine(string) (string, error) {
	line, err := r.ReadString('\n')
	if errors.Is(err, io.EOF) && line != "" {
		err = nil
	}
	return strings.TrimSuffix(line, "\n"), err
}

func (scriptReader) remember(string) {}
func (scriptReader) close()          {}
