package standalone_test

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hibana-go/hibana/internal/cluster"
	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
	"github.com/hibana-go/hibana/internal/cluster/standalone"
	"github.com/hibana-go/hibana/internal/cluster/standalone/blob"
	"github.com/hibana-go/hibana/internal/cluster/standalone/wire"
	"github.com/hibana-go/hibana/internal/cluster/standalone/worker"
	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/rpc"
)

func TestEveryRouteNeedsTheSecret(t *testing.T) {
	c := startCluster(t)
	c.addWorker(hostA, 2, 256)
	id := c.submit(c.script("", "echo private"))
	c.awaitSubmission(id, "FINISHED", 1)
	masterAddress, workerAddress := c.url.Addresses[0], c.Snapshot().Workers[0].Address

	type route struct{ method, address, path string }
	empty := ct.Must(blob.Hash(http.NoBody))
	routes := []route{
		{http.MethodPut, masterAddress, wire.BlobPath(empty)},
		{http.MethodGet, masterAddress, wire.BlobPath(empty)},
		{http.MethodGet, masterAddress, wire.LogPath(id, "1", "stdout", 0)},
		{http.MethodGet, workerAddress, wire.LogPath(id, "1", "stdout", 0)},
	}
	service := wire.File_internal_cluster_standalone_wire_standalone_proto.Services().Get(0)
	for i := range service.Methods().Len() {
		routes = append(routes, route{http.MethodPost, masterAddress, "/" + string(service.FullName()) + "/" + string(service.Methods().Get(i).Name())})
	}

	member := ct.Must(rpc.NewClient(c.config.Key))
	anonymous := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
	status := func(client *http.Client, scheme string, r route) int {
		response, err := client.Do(ct.Must(http.NewRequest(r.method, scheme+r.address+r.path, nil)))
		if err != nil {
			return 0
		}
		response.Body.Close()
		return response.StatusCode
	}
	for _, r := range routes {
		// Connect answers a request without a content type, but only on a route that exists.
		if got := status(member.Control, "https://", r); got != http.StatusOK && got != http.StatusUnsupportedMediaType {
			t.Errorf("%v with the secret: status %d", r, got)
		}
		for who, got := range map[string]int{
			"no certificate":       status(anonymous, "https://", r),
			"an application's key": status(ct.Must(rpc.NewClient(rpc.NewKey())).Control, "https://", r),
		} {
			if got != 0 {
				t.Errorf("%v with %s: status %d", r, who, got)
			}
		}
		if got := status(anonymous, "http://", r); got != 0 && got != http.StatusBadRequest {
			t.Errorf("%v without TLS: status %d", r, got)
		}
	}
}

func TestBulkRoutesStayInTheirFolders(t *testing.T) {
	c := startCluster(t)
	c.addWorker(hostA, 2, 256)
	client := ct.Must(rpc.NewClient(c.config.Key))
	masterAddress, workerAddress := c.url.Addresses[0], c.Snapshot().Workers[0].Address
	for _, r := range []struct{ method, address, path, want string }{
		{http.MethodGet, masterAddress, wire.BlobPath("../hibana-master.json"), "does not have"},
		{http.MethodPut, masterAddress, wire.BlobPath("../planted"), "not a SHA-256"},
		{http.MethodPut, masterAddress, wire.BlobPath(strings.Repeat("0", 64)), "changed on the way"},
		{http.MethodGet, workerAddress, wire.LogPath("a", "b", "../../../hibana-worker.lock", 0), "not found"},
		{http.MethodGet, workerAddress, wire.LogPath("../..", "b", "stdout", 0), "not found"},
	} {
		response, err := client.Bulk(t.Context(), r.method, r.address, r.path, strings.NewReader("content"))
		if wantError(t, err, r.want); err == nil {
			response.Body.Close()
		}
	}
	if left := ct.Must(os.ReadDir(filepath.Join(c.Dir(), "hibana-uploads"))); len(left) > 0 {
		t.Errorf("stored %v", left)
	}
}

func TestWrongMastersAreExplained(t *testing.T) {
	c := startCluster(t)
	open := func(master cluster.Master, secret string) error {
		s, err := standalone.OpenSubmitter(t.Context(), master, ct.Must(conf.Parse(map[string]string{conf.SecretFile.Name: secret})))
		if err == nil {
			err = s.Close()
		}
		return err
	}
	other := filepath.Join(t.TempDir(), "secret")
	wantError(t, open(c.url, other), "`hibana master` makes one")
	ct.Must(rpc.EnsureKeyFile(other))
	wantError(t, open(c.url, other), "holds a different secret than "+other)
	err := worker.Run(t.Context(), worker.Config{Master: c.url, SecretFile: other, Dir: t.TempDir(), Cores: 1, Memory: 1 << 30, Log: c.config.Log})
	if !errors.Is(err, rpc.ErrWrongKey) || len(c.Snapshot().Workers) > 0 {
		t.Errorf("a worker with another secret: %v", err)
	}

	// Spark's master hangs up on a handshake, which it reads as a frame that is too long.
	spark := ct.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer spark.Close()
	go func() {
		for conn, err := spark.Accept(); err == nil; conn, err = spark.Accept() {
			_, _ = conn.Read(make([]byte, 64<<10))
			conn.Close()
		}
	}()
	for _, secret := range []string{c.secret, other + ".missing"} {
		wantError(t, open(ct.Must(cluster.ParseMaster("spark://"+spark.Addr().String())), secret), "Apache Spark's master")
	}
	if err := open(ct.Must(cluster.ParseMaster("spark://"+spark.Addr().String()+","+c.url.Addresses[0])), c.secret); err != nil {
		t.Errorf("the second master of a list: %v", err)
	}
}

func TestMasterThatReturnsWithAnotherSecretIsNotWaitedFor(t *testing.T) {
	c := startCluster(t)
	app, ended := c.openApp(""), make(chan error, 1)
	config := worker.Config{Master: c.url, SecretFile: c.secret, Dir: t.TempDir(), Cores: 1, Memory: 1 << 30, Log: c.config.Log}
	go func() { ended <- worker.Run(t.Context(), config) }()
	c.awaitWorker(hostA, "ALIVE")
	c.Close()
	c.config.Key = rpc.NewKey()
	c.startMaster()
	wantError(t, ct.Receive(t, ended), "different secret")
	wantError(t, ct.Next[cluster.Failed](t, app).Err, "different secret")
}

func TestOversizedUploadIsRefusedUnread(t *testing.T) {
	c := startCluster(t)
	content, _ := io.Pipe() // it never yields a byte
	defer content.Close()
	request := ct.Must(http.NewRequest(http.MethodPut, rpc.URL(c.url.Addresses[0])+wire.BlobPath(strings.Repeat("0", 64)), content))
	request.ContentLength = blob.MaxSize + 1
	response, err := ct.Must(rpc.NewClient(c.config.Key)).Control.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusRequestEntityTooLarge {
		t.Errorf("status %d", response.StatusCode)
	}
}
