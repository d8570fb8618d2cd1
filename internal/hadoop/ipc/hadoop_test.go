//go:build hadoop

package ipc

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hibana-go/hibana/internal/hadoop/hadooptest"
	"github.com/hibana-go/hibana/internal/hadoop/pb"
)

func TestMessagesMatchHadoop(t *testing.T) { hadooptest.CheckMessages(t, "messages.go") }

func TestServerThatRequiresKerberos(t *testing.T) {
	file := filepath.Join(t.TempDir(), "address")
	hadooptest.Control(t, "kerberos-server", file)
	address, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	c := NewClient(Daemon{
		Protocol: "org.apache.hadoop.hdfs.protocol.ClientProtocol", Addresses: []string{string(address)},
		User: "ada", ConnectTimeout: time.Minute,
	})
	defer c.Close()
	if err := c.Call(t.Context(), "getServerDefaults", pb.Empty{}, &pb.Empty{}); !errors.Is(err, ErrKerberos) {
		t.Errorf("got %v, want ErrKerberos", err)
	}
}
