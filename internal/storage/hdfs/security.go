package hdfs

import (
	"bufio"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/pb"
	"github.com/hibana-go/hibana/internal/hadoop/sasl"
)

const (
	protectionProperty = "dfs.data.transfer.protection"
	// saslMagic starts a connection to a DataNode that begins with a handshake.
	saslMagic   = "\xDE\xAD\xBE\xEF"
	dataNodeURI = "hdfs/0"
	// Only root can listen below this port, which is how a DataNode without SASL proves itself.
	firstOpenPort = 1024
)

var errUnknownKey = errors.New("the DataNode does not know the key for encrypted transfer")

// expectsSASL reports whether a DataNode on a secure cluster would have a client authenticate with a block's token.
func (f *FS) expectsSASL(node datanodeID) bool {
	return f.nameNode.IsSecure() && node.XferPort >= firstOpenPort
}

// handshakeFor returns how to authenticate to a DataNode, or nil if it takes operations at once.
func (f *FS) handshakeFor(ctx context.Context, node datanodeID, token ipc.Token) (*sasl.Digest, error) {
	if f.encryptsTransfer {
		key, err := f.transferKey.get(ctx, f.nameNode)
		encode := base64.StdEncoding.EncodeToString
		return &sasl.Digest{
			User: fmt.Sprint(key.KeyID, " ", key.BlockPoolID, " ", encode(key.Nonce)), Password: encode(key.EncryptionKey),
			URI: dataNodeURI, Cipher: key.EncryptionAlgorithm,
			Policy: sasl.Policy{Property: "dfs.encrypt.data.transfer", Levels: []sasl.Protection{sasl.Privacy}},
		}, err
	}
	if !f.expectsSASL(node) || f.transferProtection.Levels == nil {
		return nil, nil
	}
	return token.Digest(dataNodeURI, f.transferProtection), nil
}

// transferKey is the NameNode's key for dfs.encrypt.data.transfer.
type transferKey struct {
	mu  sync.Mutex
	key dataEncryptionKey
}

func (k *transferKey) get(ctx context.Context, nameNode *ipc.Client) (dataEncryptionKey, error) {
	k.mu.Lock()
	key := k.key
	k.mu.Unlock()
	if time.Now().Before(time.UnixMilli(key.ExpiryDate)) {
		return key, nil
	}
	var reply getDataEncryptionKeyResponse
	err := nameNode.Call(ctx, "getDataEncryptionKey", pb.Empty{}, &reply)
	k.set(reply.DataEncryptionKey)
	return reply.DataEncryptionKey, err
}

func (k *transferKey) set(key dataEncryptionKey) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.key = key
}

// authenticate goes through the handshake, and then protects the transfer as the two ends have agreed.
func (t *transfer) authenticate(digest *sasl.Digest) error {
	challenge, err := t.handshakeStep(saslMagic, dataTransferEncryptorMessage{})
	if err != nil {
		return err
	}
	var response dataTransferEncryptorMessage
	if response.Payload, err = digest.Step(challenge.Payload); err != nil {
		return &ipc.AuthError{Err: err}
	}
	if digest.Level() == sasl.Privacy { // a DataNode takes this up if it has dfs.encrypt.data.transfer.cipher.suites
		response.CipherOption = []cipherOption{{Suite: aesCounterMode}}
	}
	verdict, err := t.handshakeStep("", response)
	if err != nil {
		return err
	}
	layer, err := digest.Finish(verdict.Payload)
	switch {
	case err != nil || layer == nil:
		return err
	case digest.Level() == sasl.Privacy && len(verdict.CipherOption) > 0:
		return t.useAES(layer, verdict.CipherOption[0])
	}
	t.useLayer(layer)
	return nil
}

func (t *transfer) handshakeStep(prefix string, request dataTransferEncryptorMessage) (reply dataTransferEncryptorMessage, err error) {
	if err = t.write(pb.AppendDelimited([]byte(prefix), request)); err == nil {
		err = pb.ReadDelimited(t.in, &reply)
	}
	switch {
	case err != nil:
		err = fmt.Errorf("no answer to SASL (see %s): %w", protectionProperty, err)
	case reply.Status == handshakeUnknownKey:
		err = errUnknownKey
	case reply.AccessTokenError:
		err = errBlockToken
	case reply.Status != statusSuccess:
		err = fmt.Errorf("SASL failed: %s", reply.Message)
	}
	return reply, err
}

// useAES switches to the keys that the DataNode has sent through the layer. It names them from its own side.
func (t *transfer) useAES(layer sasl.Layer, option cipherOption) error {
	stream := func(wrappedKey, iv []byte) (cipher.Stream, error) {
		key, err := layer.Unwrap(wrappedKey)
		if err != nil {
			return nil, err
		}
		block, err := aes.NewCipher(key)
		if err != nil || option.Suite != aesCounterMode || len(iv) != aes.BlockSize {
			return nil, errors.New("the DataNode chose a cipher other than AES/CTR/NoPadding")
		}
		return cipher.NewCTR(block, iv), nil
	}
	out, err := stream(option.InKey, option.InIV)
	if err != nil {
		return err
	}
	in, err := stream(option.OutKey, option.OutIV)
	if err != nil {
		return err
	}
	t.in, t.out = bufio.NewReaderSize(cipher.StreamReader{S: in, R: t.in}, readBuffer), cipher.StreamWriter{S: out, W: t.conn}
	return nil
}

// useLayer sends each wrapped message after its length.
func (t *transfer) useLayer(layer sasl.Layer) {
	in := t.in
	stream := &sasl.Stream{
		Layer: layer,
		Send: func(wrapped []byte) error {
			_, err := t.conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(wrapped))), wrapped...))
			return err
		},
		Receive: func() ([]byte, error) {
			var size uint32
			if err := binary.Read(in, binary.BigEndian, &size); err != nil {
				return nil, err
			}
			if size > 2*maxPacketSize {
				return nil, sasl.ErrTampered
			}
			wrapped := make([]byte, size)
			_, err := io.ReadFull(in, wrapped)
			return wrapped, err
		},
	}
	t.in, t.out = bufio.NewReaderSize(stream, readBuffer), stream
}
