//go:build cloud

package cloud

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/fsouza/fake-gcs-server/fakestorage"
	"golang.org/x/sync/errgroup"

	"github.com/hibana-go/hibana/internal/testing/peer"
	"github.com/hibana-go/hibana/rdd"
)

const (
	accessKey  = "hibana-test"
	secretKey  = "hibana-test-secret"
	identities = `{"identities": [{"name": "test", "actions": ["Admin", "Read", "List", "Write"],
		"credentials": [{"accessKey": "` + accessKey + `", "secretKey": "` + secretKey + `"}]}]}`

	azureAccountName = "hibanatest"
	azureKey         = "aGliYW5hLXRlc3Qtc2VjcmV0"
)

// Each server has a bucket called "data". The clients reach it as another program would, and not through Hibana.
var (
	seaweedURL, azuriteURL string
	seaweed                *s3.Client
	azurite                *container.Client
	fakeGCS                *fakestorage.Server
)

func TestMain(m *testing.M) {
	rdd.ServeIfExecutor()
	firstPause, maxPause = time.Millisecond, 4*time.Millisecond
	if err := withServers(func() { m.Run() }); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withServers(run func()) error {
	dir, err := os.MkdirTemp("", "stores")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ports, err := freePorts(9)
	if err = errors.Join(err, hideCredentials(dir)); err != nil {
		return err
	}
	if fakeGCS, err = fakestorage.NewServerWithOptions(fakestorage.Options{NoListener: true, PublicHost: "127.0.0.1"}); err != nil {
		return err
	}
	fakeGCS.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: "data"})

	var weed, node server
	defer weed.stop()
	defer node.stop()
	var starts errgroup.Group
	starts.Go(func() error { return startSeaweed(&weed, dir, ports[1:]) })
	starts.Go(func() error { return startAzurite(&node, dir, ports[0]) })
	if err = starts.Wait(); err == nil {
		run()
	}
	return err
}

type server struct {
	cmd *exec.Cmd
	// exited is closed once the command has ended.
	exited <-chan struct{}
}

// start runs a command, and waits until prepare succeeds.
func (s *server) start(dir string, cmd *exec.Cmd, prepare func(context.Context) error) error {
	var log bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &log, &log
	if err := cmd.Start(); err != nil {
		return err
	}
	running, exit := context.WithCancel(context.Background())
	s.cmd, s.exited = cmd, running.Done()
	go func() {
		_ = cmd.Wait() // its log says why it ended
		exit()
	}()
	ctx, cancel := context.WithTimeout(running, 3*time.Minute)
	defer cancel()
	for {
		if err := prepare(ctx); err == nil {
			return nil
		} else if ctx.Err() != nil {
			s.stop()
			return fmt.Errorf("%s did not start: %w\n%s", cmd.Path, err, &log)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func (s *server) stop() {
	if s.cmd != nil {
		_ = s.cmd.Process.Kill() // its data is of no more use
		<-s.exited
	}
}

func startSeaweed(s *server, dir string, ports []int) error {
	weed, err := peer.Output(exec.Command("../scripts/install-seaweedfs"))
	if err = errors.Join(err, os.WriteFile(filepath.Join(dir, "s3.json"), []byte(identities), 0o600)); err != nil {
		return err
	}
	args := []string{"-logtostderr", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false",
		"-master.volumeSizeLimitMB=128", "-volume.max=32", "-volume.minFreeSpace=100MiB", "-filer.localSocket=filer.sock",
		"-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock"}
	for i, service := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, fmt.Sprintf("-%s.port=%d", service, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", service, ports[2*i+1]))
	}
	seaweedURL = fmt.Sprintf("http://127.0.0.1:%d", ports[0])
	seaweed = s3.New(s3.Options{
		BaseEndpoint: &seaweedURL, UsePathStyle: true, Region: "us-east-1", DisableLogOutputChecksumValidationSkipped: true,
		Credentials: credentials.NewStaticCredentialsProvider(accessKey, secretKey, ""),
	})
	return s.start(dir, exec.Command(weed, args...), func(ctx context.Context) error {
		_, createErr := seaweed.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new("data")})
		if _, err := seaweed.PutObject(ctx, &s3.PutObjectInput{Bucket: new("data"), Key: new("ready"), Body: bytes.NewReader(make([]byte, 1<<16))}); err != nil {
			return errors.Join(createErr, err)
		}
		return nil
	})
}

func startAzurite(s *server, dir string, port int) error {
	paths, err := peer.Output(exec.Command("../scripts/install-azurite"))
	if err != nil {
		return err
	}
	azuriteURL = fmt.Sprintf("http://127.0.0.1:%d", port)
	options := &container.ClientOptions{}
	options.Retry.MaxRetries = -1
	azurite = must(container.NewClientWithSharedKeyCredential(azuriteURL+"/"+azureAccountName+"/data",
		must(container.NewSharedKeyCredential(azureAccountName, azureKey)), options))
	node, script, _ := strings.Cut(paths, "\n")
	cmd := exec.Command(node, script, "--blobHost", "127.0.0.1", "--blobPort", fmt.Sprint(port), "--inMemoryPersistence", "--silent", "--skipApiVersionCheck")
	cmd.Env = append(os.Environ(), "AZURITE_ACCOUNTS="+azureAccountName+":"+azureKey)
	return s.start(dir, cmd, func(ctx context.Context) error { return errorOf(azurite.Create(ctx, nil)) })
}

// hideCredentials keeps the tests from the user's configuration, and the libraries from asking any other host.
func hideCredentials(dir string) (err error) {
	prefixes := []string{"AWS_", "AZURE_", "GOOGLE_", "STORAGE_EMULATOR_", "HADOOP_", "YARN_"}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(name, p) }) {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	none := filepath.Join(dir, "none")
	for name, value := range map[string]string{
		"AWS_CONFIG_FILE": none, "AWS_SHARED_CREDENTIALS_FILE": none, "AWS_EC2_METADATA_DISABLED": "true",
		// If a test's credentials were lost on the way, Azure's default chain would look no further than this.
		"AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

// freePorts picks below the ephemeral range, so that no outgoing connection takes a port before its server does.
func freePorts(n int) (ports []int, err error) {
	const first, count = 30_000, 2_000
	for _, offset := range rand.Perm(count) {
		var l net.Listener
		if l, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", first+offset)); err != nil {
			continue
		}
		l.Close()
		if ports = append(ports, first+offset); len(ports) == n {
			return ports, nil
		}
	}
	return nil, err
}
