package hdfs

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/pb"
)

const (
	transferVersion = 28
	writeBlockOp    = 80
	readBlockOp     = 81

	dialTimeout = 10 * time.Second
	// ioTimeout is longer than a DataNode waits for the next in a pipeline, so that it is not blamed for that one.
	ioTimeout = 90 * time.Second

	// readBuffer is for headers. Packets are larger, and so bypass it.
	readBuffer = 256

	checksumSize = 4
	// A packet starts with the size of its checksums and data (plus 4), and the size of its header.
	packetPrefixSize = 4 + 2
)

var castagnoli = sync.OnceValue(func() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) })

var errBlockToken = errors.New("the block's token was refused")

// transfer is a connection to a DataNode that reads or writes one block.
type transfer struct {
	conn net.Conn
	// in and out lead to conn, through whatever signs or encrypts.
	in   *bufio.Reader
	out  io.Writer
	stop func() bool
}

// dial returns a connection on which a DataNode expects an operation on the token's block.
func (f *FS) dial(ctx context.Context, node datanodeID, token ipc.Token) (*transfer, error) {
	digest, err := f.handshakeFor(ctx, node, token)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: dialTimeout}
	conn, err := dialer.DialContext(ctx, "tcp", f.address(node, node.XferPort))
	if err != nil {
		return nil, err
	}
	t := &transfer{conn, bufio.NewReaderSize(conn, readBuffer), conn, context.AfterFunc(ctx, func() { conn.Close() })}
	if digest != nil {
		if err := t.authenticate(digest); err != nil {
			t.close()
			return nil, err
		}
	}
	return t, nil
}

// startTransfer sends an operation. The reply is returned even if it is a refusal.
func (f *FS) startTransfer(ctx context.Context, node datanodeID, token ipc.Token, op byte, request any) (*transfer, blockOpResponse, error) {
	var reply blockOpResponse
	t, err := f.dial(ctx, node, token)
	if errors.Is(err, errUnknownKey) { // the NameNode has changed its keys
		f.transferKey.set(dataEncryptionKey{})
		t, err = f.dial(ctx, node, token)
	}
	if err != nil {
		return nil, reply, err
	}
	if err = t.write(pb.AppendDelimited(append(binary.BigEndian.AppendUint16(nil, transferVersion), op), request)); err == nil {
		err = pb.ReadDelimited(t.in, &reply)
	}
	switch {
	case err == nil && reply.Status == statusSuccess:
		return t, reply, nil
	case err == nil && reply.Status == statusAccessToken:
		err = errBlockToken
	case err == nil:
		err = fmt.Errorf("refused with status %d: %s", reply.Status, reply.Message)
	case f.expectsSASL(node) && !f.encryptsTransfer && f.transferProtection.Levels == nil:
		err = fmt.Errorf("%w; the DataNode may want SASL, and %s is not set here", err, protectionProperty)
	}
	t.close()
	return nil, reply, err
}

// extend allows the next read or write its time.
func (t *transfer) extend() {
	_ = t.conn.SetDeadline(time.Now().Add(ioTimeout)) // a closed connection fails that read or write
}

func (t *transfer) write(b []byte) error {
	t.extend()
	_, err := t.out.Write(b)
	return err
}

func (t *transfer) close() {
	t.stop()
	t.conn.Close()
}

func (f *FS) address(node datanodeID, port int32) string {
	host := node.IPAddr
	if f.useHostNames {
		host = node.HostName
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

func (f *FS) operationHeader(block extendedBlock, token ipc.Token) clientOperationHeader {
	return clientOperationHeader{baseHeader{block, token}, f.clientName}
}

// visibleLength asks how much of a block that is being written can be read.
func (f *FS) visibleLength(ctx context.Context, block locatedBlock) (int64, error) {
	var err error
	for _, node := range block.Locs {
		client := ipc.NewClient(ipc.Daemon{
			Name: "DataNode", Protocol: "org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol",
			Addresses: []string{f.address(node.ID, node.ID.IPCPort)}, Source: "named by the NameNode", User: f.clientName,
			Protection: f.rpcProtection,
		})
		if len(block.BlockToken.Identifier) > 0 {
			client.SetToken(block.BlockToken)
		}
		var reply getReplicaVisibleLengthResponse
		err = client.Call(ctx, "getReplicaVisibleLength", getReplicaVisibleLengthRequest{block.B}, &reply)
		client.Close()
		if err == nil || ipc.IsRemote(err, "ReplicaNotFoundException") { // the writer has yet to reach it
			return max(reply.Length, 0), nil
		}
	}
	return 0, err
}

// suspects are the DataNodes that failed lately. The NameNode goes on offering a dead one for ten minutes.
type suspects struct {
	mu    sync.Mutex
	since map[datanodeInfo]time.Time
}

const suspicion = 5 * time.Minute

func (s *suspects) add(node datanodeInfo) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.since == nil {
		s.since = map[datanodeInfo]time.Time{}
	}
	s.since[node] = time.Now()
}

func (s *suspects) list() []datanodeInfo {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.since, func(_ datanodeInfo, t time.Time) bool { return time.Since(t) > suspicion })
	return slices.Collect(maps.Keys(s.since))
}
