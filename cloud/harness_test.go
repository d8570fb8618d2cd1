//go:build cloud

package cloud

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	azblob "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/rdd"
)

const s3Setting = "spark.hadoop.fs.s3a."

// testStore is a folder for one test in a store, which Hibana reaches through a proxy.
type testStore struct {
	*proxy
	storage.FS
	t        *testing.T
	address  string // of the proxy
	settings map[string]string
	stores   *storage.Stores
	dir      storage.Path
}

// onEveryStore runs a test on each store. abfss stands for Azure with a hierarchical namespace.
func onEveryStore(t *testing.T, test func(t *testing.T, s testStore)) {
	onStores(t, test, "s3", "gs", "azblob", "abfss")
}

func onStores(t *testing.T, test func(t *testing.T, s testStore), schemes ...string) {
	for _, scheme := range schemes {
		t.Run(scheme, func(t *testing.T) { test(t, startStore(t, scheme)) })
	}
}

func startStore(t *testing.T, scheme string) testStore {
	s := testStore{proxy: &proxy{}, t: t, settings: map[string]string{"spark.master": "local[2,1]"}}
	s.dir = storage.Path{Scheme: scheme, Authority: "data", Name: "/" + strings.ReplaceAll(t.Name(), "/", "-")}
	front := httptest.NewServer(s.proxy)
	t.Cleanup(front.Close)
	s.address = strings.TrimPrefix(front.URL, "http://")
	switch scheme {
	case "s3":
		s.store = forwardTo(seaweedURL)
		s.settings = s.with(s3Setting+"endpoint="+front.URL, s3Setting+"access.key="+accessKey, s3Setting+"secret.key="+secretKey)
	case "gs":
		s.store = fakeGCS.HTTPHandler()
		t.Setenv("STORAGE_EMULATOR_HOST", s.address) // the library then looks for no credentials
	default:
		s.store = forwardTo(azuriteURL)
		t.Setenv("AZURE_STORAGE_ACCOUNT", azureAccountName)
		t.Setenv("AZURE_STORAGE_KEY", azureKey)
		t.Setenv("AZURE_STORAGE_IS_LOCAL_EMULATOR", "true")
		t.Setenv("AZURE_STORAGE_PROTOCOL", "http")
		t.Setenv("AZURE_STORAGE_DOMAIN", s.address)
	}
	if scheme == "abfss" {
		s.store = &hierarchy{store: s.store, folders: map[string]bool{}}
		s.dir.Authority = "data@" + azureAccountName + ".dfs.core.windows.net"
	}
	s.stores = storage.New(must(conf.Parse(s.settings)))
	t.Cleanup(func() { succeeds(t, s.stores.Close()) })
	var err error
	s.FS, err = s.stores.FS(t.Context(), s.dir)
	succeeds(t, err)
	return s
}

// with returns the store's settings and more, given as "name=value". A name alone removes a setting.
func (s testStore) with(more ...string) map[string]string {
	settings := maps.Clone(s.settings)
	for _, setting := range more {
		if name, value, ok := strings.Cut(setting, "="); ok {
			settings[name] = value
		} else {
			delete(settings, name)
		}
	}
	return settings
}

func (s testStore) open(more ...string) *rdd.Context {
	log := slog.New(slog.NewTextHandler(s.t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	sc := must(rdd.New(s.t.Context(), rdd.Config{Settings: s.with(more...), Logger: log}))
	s.t.Cleanup(func() { succeeds(s.t, sc.Close()) })
	return sc
}

// url returns the path of a name in the test's folder.
func (s testStore) url(name string) string { return s.dir.String() + "/" + name }

func (s testStore) key(name string) string { return s.dir.Name[1:] + "/" + name }

func (s testStore) lines(name string, opts ...rdd.Option) []string {
	s.t.Helper()
	lines, err := s.open().TextFile(s.url(name), opts...).Collect(s.t.Context())
	succeeds(s.t, err)
	return lines
}

func (s testStore) write(ctx context.Context, name string, data []byte) error {
	w, err := s.Create(ctx, name)
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	return errors.Join(err, w.Close())
}

// put stores an object as another program would. It may be given a Content-Encoding.
func (s testStore) put(name, content string, encoding ...string) {
	ctx, key, data := s.t.Context(), s.key(name), []byte(content)
	var header *string
	if encoding != nil {
		header = &encoding[0]
	}
	switch s.dir.Scheme {
	case "s3":
		must(seaweed.PutObject(ctx, &s3.PutObjectInput{Bucket: new("data"), Key: &key, Body: bytes.NewReader(data), ContentEncoding: header}))
	case "gs":
		attributes := fakestorage.ObjectAttrs{BucketName: "data", Name: key, ContentEncoding: strings.Join(encoding, "")}
		fakeGCS.CreateObject(fakestorage.Object{ObjectAttrs: attributes, Content: data})
	default:
		options := &blockblob.UploadBufferOptions{HTTPHeaders: &azblob.HTTPHeaders{BlobContentEncoding: header}}
		must(azurite.NewBlockBlobClient(key).UploadBuffer(ctx, data, options))
	}
}

// objects returns what another program finds below a name, hidden objects too. Azure's folders are left out.
func (s testStore) objects(name string) map[string]string {
	ctx, prefix, objects := s.t.Context(), s.key(name)+"/", map[string]string{}
	add := func(key string, body io.ReadCloser) {
		defer body.Close()
		objects[strings.TrimPrefix(key, prefix)] = string(must(io.ReadAll(body)))
	}
	switch s.dir.Scheme {
	case "s3":
		for _, o := range must(seaweed.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: new("data"), Prefix: &prefix})).Contents {
			add(*o.Key, must(seaweed.GetObject(ctx, &s3.GetObjectInput{Bucket: new("data"), Key: o.Key})).Body)
		}
	case "gs":
		for _, o := range must(fakeGCS.ListObjectsWithOptionsPaginated("data", fakestorage.ListOptions{Prefix: prefix})).Objects {
			add(o.Name, io.NopCloser(bytes.NewReader(must(fakeGCS.GetObject("data", o.Name)).Content)))
		}
	default:
		options := &container.ListBlobsFlatOptions{Prefix: &prefix, Include: container.ListBlobsInclude{Metadata: true}}
		for _, o := range must(azurite.NewListBlobsFlatPager(options).NextPage(ctx)).Segment.BlobItems {
			if len(o.Metadata) == 0 {
				add(*o.Name, must(azurite.NewBlobClient(*o.Name).DownloadStream(ctx, nil)).Body)
			}
		}
	}
	return objects
}

// useCoreSite points HADOOP_CONF_DIR at a core-site.xml with properties given as "name=value".
func useCoreSite(t *testing.T, properties ...string) {
	dir, xml := t.TempDir(), "<configuration>"
	for _, property := range properties {
		name, value, _ := strings.Cut(property, "=")
		xml += fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", name, value)
	}
	succeeds(t, os.WriteFile(filepath.Join(dir, "core-site.xml"), []byte(xml+"</configuration>"), 0o600))
	t.Setenv("HADOOP_CONF_DIR", dir)
}

func padded(i int64) string { return fmt.Sprintf("%099d", i) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %.600s\nwant %.600s", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func failsWith(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }
