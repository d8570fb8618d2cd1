//go:build cloud

package cloud

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/storage/bucket"
	"github.com/hibana-go/hibana/rdd"
)

var withoutKeys = []string{s3Setting + "access.key", s3Setting + "secret.key"}

func unfinishedUploads(s testStore) int {
	return len(must(seaweed.ListMultipartUploads(s.t.Context(), &s3.ListMultipartUploadsInput{Bucket: new("data"), Prefix: new(s.key(""))})).Uploads)
}

// reads reports why a program with more settings cannot read an object.
func (s testStore) reads(more ...string) error {
	s.put("object", "line")
	return errorOf(s.open(more...).TextFile(s.url("object")).Count(s.t.Context()))
}

func TestALargeCopyPassesThroughTheProcess(t *testing.T) {
	s, content := startStore(t, "s3"), strings.Repeat("0123456789", 1000)
	s.put("in/a", content)
	limited := *s.FS.(*bucket.FS)
	limited.MaxCopy = 1 << 10
	succeeds(t, limited.Copy(t.Context(), s.dir.Join("in/a").Name, s.dir.Join("out/a").Name))
	same(t, s.objects("out"), map[string]string{"a": content})
}

func TestAWSEnvironment(t *testing.T) {
	s := startStore(t, "s3")
	t.Setenv("AWS_ENDPOINT_URL", seaweedURL)
	t.Setenv("AWS_ACCESS_KEY_ID", accessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", secretKey)
	succeeds(t, s.reads(append(withoutKeys, s3Setting+"endpoint")...))
	succeeds(t, s.reads(s3Setting+"endpoint=", s3Setting+"access.key=", s3Setting+"secret.key="))
}

func TestCoreSite(t *testing.T) {
	s := startStore(t, "s3")
	amazon := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("a request went to the default endpoint: %s", r.URL)
		w.WriteHeader(http.StatusForbidden)
	}))
	defer amazon.Close()
	t.Setenv("AWS_ENDPOINT_URL", amazon.URL)
	t.Setenv("AWS_ACCESS_KEY_ID", "another")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "account")
	t.Setenv("SITE_SECRET", secretKey)
	useCoreSite(t, "fs.s3a.endpoint="+s.address, "fs.s3a.connection.ssl.enabled=false", "hadoop.security.authentication=kerberos",
		"fs.s3a.access.key=wrong", "fs.s3a.bucket.data.access.key="+accessKey, "fs.s3a.secret.key=${env.SITE_SECRET}")
	s.settings = s.with(append(withoutKeys, s3Setting+"endpoint")...)
	succeeds(t, s.reads())
	same(t, errors.Is(s.reads(s3Setting+"secret.key=wrong"), fs.ErrPermission), true)
	// These executors have no core-site.xml of their own.
	succeeds(t, s.reads("spark.master=local-cluster[1,1,512]", "spark.executorEnv.HADOOP_CONF_DIR="))
}

func TestCredentialProvidersAreTriedInOrder(t *testing.T) {
	const (
		simple      = "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider"
		environment = "com.amazonaws.auth.EnvironmentVariableCredentialsProvider"
		chain       = "software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider"
		anonymous   = "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider"
	)
	s := startStore(t, "s3")
	s.settings = s.with(withoutKeys...)
	signer := func(providers ...string) string {
		s.inject(0, 0)
		_ = s.reads(s3Setting + "aws.credentials.provider=" + strings.Join(providers, ",\n  ")) // the server knows none of these keys
		_, credential, _ := strings.Cut(s.seen()[0].Header.Get("Authorization"), "Credential=")
		key, _, _ := strings.Cut(credential, "/")
		return key
	}
	same(t, signer(simple, environment, chain, anonymous), "")
	t.Setenv("AWS_ACCESS_KEY_ID", "environment")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "secret")
	same(t, signer(simple, environment, anonymous), "environment")
	same(t, signer(chain, anonymous), "environment")
	useCoreSite(t, "fs.s3a.access.key=site", "fs.s3a.secret.key=secret")
	same(t, signer(), "site")
	same(t, signer(simple, environment, anonymous), "site")
	same(t, signer(environment, simple, anonymous), "environment")
	same(t, signer(anonymous), "")
}

func TestServerSideEncryption(t *testing.T) {
	const header = "X-Amz-Server-Side-Encryption"
	s := startStore(t, "s3")
	key := base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{7}, 32))
	for _, algorithm := range []string{"AES256", "SSE-C"} {
		sc := s.open(s3Setting+"encryption.algorithm="+algorithm, s3Setting+"encryption.key="+key)
		lines := sc.Range(0, 1000).Map(padded)
		succeeds(t, lines.SaveAsTextFile(t.Context(), s.url(algorithm)))
		same(t, must(sc.TextFile(s.url(algorithm), rdd.Partitions(5)).Collect(t.Context())), must(lines.Collect(t.Context())))
	}
	head := must(seaweed.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: new("data"), Key: new(s.key("AES256/part-00000"))}))
	same(t, head.ServerSideEncryption, "AES256")
	if _, err := s.open().TextFile(s.url("SSE-C")).Count(t.Context()); err == nil {
		t.Error("the files can be read without the key")
	}

	// SeaweedFS has no KMS here, so the proxy's view of the requests has to do.
	for want, settings := range map[string][]string{
		"AES256,,":                       {"server-side-encryption-algorithm=AES256"},
		"aws:kms,alias/k,":               {"encryption.algorithm=AES256", "bucket.data.server-side-encryption-algorithm=SSE-KMS", "server-side-encryption.key=alias/k"},
		"aws:kms:dsse,,eyJ0ZWFtIjoiYSJ9": {"encryption.algorithm=DSSE-KMS", "encryption.context=team = a"},
	} {
		for i := range settings {
			settings[i] = s3Setting + settings[i]
		}
		sealed := s
		sealed.FS = must(storage.New(must(conf.Parse(s.with(settings...)))).FS(t.Context(), s.dir))
		s.inject(1, http.StatusBadRequest)
		_ = sealed.FS.(*bucket.FS).Bucket.Copy(t.Context(), s.key("copy"), s.key("plain"), nil)
		_ = sealed.write(t.Context(), s.dir.Join("small").Name, []byte("x"))
		_ = sealed.write(t.Context(), s.dir.Join("large").Name, make([]byte, 17<<20))
		var got []string
		for _, r := range s.seen() {
			got = append(got, r.Header.Get(header)+","+r.Header.Get(header+"-Aws-Kms-Key-Id")+","+r.Header.Get(header+"-Context"))
		}
		same(t, got, []string{want, want, want})
	}
	failsWith(t, s.reads(s3Setting+"encryption.algorithm=CSE-KMS"), "CSE-KMS", "SSE-KMS")
	failsWith(t, s.reads(s3Setting+"encryption.algorithm=SSE-C", s3Setting+"encryption.key=c2hvcnQ="), "256 bits")
}

func TestS3ErrorsNameTheCause(t *testing.T) {
	s := startStore(t, "s3")
	failsWith(t, s.reads(s3Setting+"secret.key=wrong"), s.url("object"), "check the credentials")
	failsWith(t, s.reads(s3Setting+"secret.key="), "both of")
	failsWith(t, s.reads(s3Setting+"path.style.access=maybe"), "want true or false")
	anonymous := append(withoutKeys, s3Setting+"aws.credentials.provider=org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider")
	same(t, errors.Is(s.reads(anonymous...), fs.ErrPermission), true)

	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-3")
		w.WriteHeader(http.StatusMovedPermanently)
	}))
	defer elsewhere.Close()
	failsWith(t, s.reads(s3Setting+"bucket.data.endpoint="+elsewhere.URL), `"eu-west-3"`, "endpoint.region")
}

// TestAmazonsEndpoints only builds clients. It sends no request.
func TestAmazonsEndpoints(t *testing.T) {
	s := startStore(t, "s3")
	for endpoint, want := range map[string]string{"s3.amazonaws.com": " us-east-1", "s3.eu-west-3.amazonaws.com": "https://s3.eu-west-3.amazonaws.com eu-west-3"} {
		var client *s3.Client
		must(storage.New(must(conf.Parse(s.with(s3Setting+"endpoint="+endpoint)))).FS(t.Context(), s.dir)).(*bucket.FS).Bucket.As(&client)
		same(t, aws.ToString(client.Options().BaseEndpoint)+" "+client.Options().Region, want)
	}
}
