package yarn

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"connectrpc.com/connect"

	"github.com/hibana-go/hibana/internal/cluster/yarn/wire"
	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/ipc"
)

// tokenFeed passes an application's newest tokens from its ApplicationMaster to its executors.
type tokenFeed struct {
	mu sync.Mutex
	// file has only the tokens for HDFS: executors have no business with the ResourceManager.
	file []byte
	// replaced is closed when file is.
	replaced chan struct{}
}

func newTokenFeed(tokens []ipc.Token) *tokenFeed {
	f := new(tokenFeed)
	f.set(tokens)
	return f
}

func (f *tokenFeed) set(tokens []ipc.Token) {
	f.file = ipc.EncodeTokens(slices.DeleteFunc(slices.Clone(tokens), func(t ipc.Token) bool { return t.Kind != ipc.NameNodeToken }))
	f.replaced = make(chan struct{})
}

func (f *tokenFeed) current() (file []byte, replaced <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.file, f.replaced
}

// replace gives tokens to the executors, and to the processes of this container.
func (f *tokenFeed) replace(tokens []ipc.Token) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	close(f.replaced)
	f.set(tokens)
	return hadoop.ReplaceGivenTokens(tokens)
}

// Tokens implements [wire.AppMasterHandler].
func (am *appMaster) Tokens(ctx context.Context, _ *wire.TokensRequest, stream *connect.ServerStream[wire.TokenFile]) error {
	for {
		file, replaced := am.tokens.current()
		if err := stream.Send(&wire.TokenFile{Content: file}); err != nil {
			return err
		}
		select {
		case <-replaced:
		case <-ctx.Done():
			return nil
		}
	}
}

// followTokens keeps an executor's token file current for as long as the process lives. specFile describes the executor.
func followTokens(specFile string) {
	for ; ; time.Sleep(time.Second) {
		if err := receiveTokens(specFile); err != nil {
			slog.Warn("cannot get new delegation tokens from the ApplicationMaster; trying again", "error", err)
		}
	}
}

func receiveTokens(specFile string) error {
	var spec wire.Executors
	if err := readMessage(specFile, &spec); err != nil {
		return err
	}
	appMaster, transport, err := dialAppMaster(spec.AppMasterKey, spec.AppMaster)
	if err != nil {
		return err
	}
	defer transport.Close()
	stream, err := appMaster.Tokens(context.Background(), &wire.TokensRequest{})
	if err != nil {
		return err
	}
	defer stream.Close()
	for stream.Receive() {
		tokens, err := ipc.ParseTokens(stream.Msg().Content)
		if err == nil {
			err = hadoop.ReplaceGivenTokens(tokens)
		}
		if err != nil {
			return err
		}
	}
	return stream.Err()
}
