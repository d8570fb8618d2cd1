// Package standalone is the client side of Hibana's own cluster manager: the [cluster.Manager] of a
// driver, and the [cluster.Submitter] of `hibana submit`. The daemons are in packages master and worker.
package standalone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/user"
	"path/filepath"
	"syscall"
	"time"

	"connectrpc.com/connect"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/cluster/standalone/blob"
	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/rpc"
)

// Environment variables.
const (
	SecretFileEnv = "HIBANA_SECRET_FILE"
	// SubmissionEnv tells a driver in cluster mode its submission's id.
	SubmissionEnv = "HIBANA_SUBMISSION"
)

// dialTimeout is for each master of a URL.
const dialTimeout = 20 * time.Second

// SecretFile returns the absolute path of the cluster's secret: the given one, or else the default.
func SecretFile(given string) (string, error) {
	if path := cmp.Or(given, os.Getenv(SecretFileEnv)); path != "" {
		return filepath.Abs(path)
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("finding the cluster's secret: %w; set %s", err, SecretFileEnv)
	}
	return filepath.Join(config, "hibana", "secret"), nil
}

// Client finds the master among the addresses of a URL.
type Client struct {
	Key        rpc.Key
	SecretFile string
	addresses  []string
	rpc        *rpc.Client
}

// NewClient reads the secret from secretFile or, if that is empty, from the default place.
func NewClient(ctx context.Context, master cluster.Master, secretFile string) (*Client, error) {
	path, err := SecretFile(secretFile)
	if err != nil {
		return nil, err
	}
	key, err := rpc.ReadKeyFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, explainNoSecret(ctx, master, path)
	} else if err != nil {
		return nil, err
	}
	transport, err := rpc.NewClient(key)
	return &Client{key, path, master.Addresses, transport}, err
}

// explainNoSecret first looks at who answers: whoever comes from Spark has no secret, and needs other advice.
func explainNoSecret(ctx context.Context, master cluster.Master, path string) error {
	transport, err := rpc.NewClient(rpc.NewKey())
	if err != nil {
		return err
	}
	defer transport.Close()
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	if _, err := (&Client{addresses: master.Addresses, rpc: transport}).Dial(ctx); errors.Is(err, rpc.ErrForeignPeer) && !errors.Is(err, rpc.ErrWrongKey) {
		return err
	}
	return fmt.Errorf("the cluster's secret is not at %s; `hibana master` makes one when it first starts: copy that here, or set %s", path, SecretFileEnv)
}

// Close drops idle connections.
func (c *Client) Close() { c.rpc.Close() }

// Conn is a master that has answered.
type Conn struct {
	wire.MasterClient
	Address string
	// Platform is that of most workers, or empty if there are none.
	Platform string
	rpc      *rpc.Client
}

// Dial returns the first master that answers.
func (c *Client) Dial(ctx context.Context) (*Conn, error) {
	var problems []error
	for _, address := range c.addresses {
		master := wire.NewMasterClient(c.rpc.Control, rpc.URL(address), rpc.ClientOptions(wire.MaxMessage))
		ctx, cancel := context.WithTimeout(ctx, dialTimeout)
		description, err := master.Describe(ctx, &wire.DescribeRequest{})
		cancel()
		if err == nil {
			return &Conn{master, address, description.Platform, c.rpc}, nil
		}
		problems = append(problems, c.explain(address, err))
	}
	return nil, errors.Join(problems...)
}

func (c *Client) explain(address string, err error) error {
	switch {
	case errors.Is(err, rpc.ErrWrongKey):
		return fmt.Errorf("master %s: %w than %s; copy the master's secret file there", address, rpc.ErrWrongKey, c.SecretFile)
	case errors.Is(err, rpc.ErrForeignPeer):
		return fmt.Errorf("master %s: %w. If it is Apache Spark's master, it cannot run Go programs: start `hibana master` on another port", address, rpc.ErrForeignPeer)
	case errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("master %s: %w; is `hibana master` running there, and with --host if that is another machine?", address, syscall.ECONNREFUSED)
	}
	return fmt.Errorf("master %s: %w", address, plain(err))
}

// Redial dials until a master answers, turns out to hold another secret, or ctx ends. The error is the last attempt's.
func (c *Client) Redial(ctx context.Context) (*Conn, error) {
	var last error
	for delay := 50 * time.Millisecond; ; delay = min(2*delay, 2*time.Second) {
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return nil, cmp.Or(last, ctx.Err())
		}
		conn, err := c.Dial(ctx)
		if err == nil || errors.Is(err, rpc.ErrWrongKey) {
			return conn, err
		} else if ctx.Err() == nil {
			last = err
		}
	}
}

// Get returns bulk data from the master.
func (c *Conn) Get(ctx context.Context, path string) (io.ReadCloser, error) {
	response, err := c.rpc.Bulk(ctx, http.MethodGet, c.Address, path, nil)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// upload sends a file unless the master has it, and returns its hash.
func (c *Conn) upload(ctx context.Context, f *os.File) (hash string, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("sending %s to the master: %w", f.Name(), err)
		}
	}()
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	if info.Size() > blob.MaxSize {
		return "", blob.ErrTooLarge
	}
	if hash, err = blob.Hash(io.NewSectionReader(f, 0, info.Size())); err != nil {
		return "", err
	}
	response, err := c.rpc.Bulk(ctx, http.MethodHead, c.Address, wire.BlobPath(hash), nil)
	if err != nil {
		response, err = c.rpc.Bulk(ctx, http.MethodPut, c.Address, wire.BlobPath(hash), io.NewSectionReader(f, 0, info.Size()))
	}
	if err != nil {
		return "", err
	}
	return hash, response.Body.Close()
}

// plain drops the code that Connect puts before a message.
func plain(err error) error {
	if wrapper, ok := errors.AsType[*connect.Error](err); ok && wrapper.Unwrap() != nil {
		return wrapper.Unwrap()
	}
	return err
}

// executorSize returns what the settings ask for each executor.
func executorSize(settings conf.Values) *wire.Resources {
	return &wire.Resources{
		Cores:  count(conf.ExecutorCores.Get(settings)),
		Memory: cmp.Or(conf.ExecutorMemory.Get(settings), 1<<30),
	}
}

func checkCoreLimit(settings conf.Values) error {
	if limit, each := conf.MaxCores.Get(settings), conf.ExecutorCores.Get(settings); limit > 0 && limit < each {
		return fmt.Errorf("--total-executor-cores (%s) is %d, less than the %d cores of one executor", conf.MaxCores.Name, limit, each)
	}
	return nil
}

// count keeps a huge number huge.
func count(n int) int32 { return int32(min(n, 1<<30)) }

func userName() string {
	if u, err := user.Current(); err == nil {
		return wire.Text(u.Username)
	}
	return ""
}
