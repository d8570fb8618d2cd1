package hadoop

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/hibana-go/hibana/internal/hadoop/ipc"
)

// TokenFileEnv names the file of tokens that a NodeManager, or a scheduler such as Oozie, gives to a process.
const TokenFileEnv = "HADOOP_TOKEN_FILE_LOCATION"

// GivenTokens returns the tokens in this process's token file, if it has one. The file is read
// anew for each connection, so whoever wrote it may replace it.
func GivenTokens() ([]ipc.Token, error) {
	name := os.Getenv(TokenFileEnv)
	if name == "" {
		return nil, nil
	}
	var tokens []ipc.Token
	file, err := os.ReadFile(name)
	if err == nil {
		tokens, err = ipc.ParseTokens(file)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the tokens in %s: %w", TokenFileEnv, err)
	}
	return tokens, nil
}

// ReplaceGivenTokens puts tokens in this process's token file, in place of those for the same daemons.
// Child processes share that file.
func ReplaceGivenTokens(fresh []ipc.Token) error {
	old, err := GivenTokens()
	if err != nil {
		return err
	}
	name := os.Getenv(TokenFileEnv)
	if err := os.WriteFile(name+".new", ipc.EncodeTokens(mergeTokens(old, fresh)), 0o600); err != nil {
		return err
	}
	return os.Rename(name+".new", name)
}

func mergeTokens(old, fresh []ipc.Token) []ipc.Token {
	kept := slices.DeleteFunc(slices.Clone(old), func(t ipc.Token) bool {
		return TokenFilter{t.Kind, []string{t.Service}}.Find(fresh) != nil
	})
	return append(kept, fresh...)
}

// TokenFilter picks a daemon's token.
type TokenFilter struct {
	Kind string
	// Services are the names that the daemon may have in a token. If there are none, any will do.
	Services []string
}

// Find returns the first token that passes, or nil.
func (f TokenFilter) Find(tokens []ipc.Token) *ipc.Token {
	for _, t := range tokens {
		if t.Kind == f.Kind && (f.Services == nil || slices.Contains(f.Services, t.Service)) {
			return &t
		}
	}
	return nil
}

// spare holds the tokens that this process has obtained for its applications, by user.
var spare = struct {
	sync.Mutex
	tokens map[string][]ipc.Token
}{tokens: map[string][]ipc.Token{}}

// KeepTokens lets this process use the tokens once it can no longer get a Kerberos ticket.
func (c *Config) KeepTokens(tokens []ipc.Token) {
	spare.Lock()
	defer spare.Unlock()
	spare.tokens[c.User] = mergeTokens(spare.tokens[c.User], tokens)
}

func (c *Config) spareTokens() []ipc.Token {
	spare.Lock()
	defer spare.Unlock()
	return spare.tokens[c.User]
}

// Issuer is a daemon that issues delegation tokens.
type Issuer struct {
	// Daemon authenticates by Kerberos alone.
	Daemon ipc.Daemon
	// Kind and Service are those of its tokens.
	Kind, Service string
}
