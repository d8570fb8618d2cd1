// Package cloud lets paths name objects in Amazon S3 and stores like it (s3:// or s3a://), Google Cloud Storage (gs://)
// and Azure Blob Storage (azblob://). A program switches it on with
//
//	import _ "github.com/hibana-go/hibana/cloud"
//
// Each process finds credentials as the vendor's own tools do. S3 also takes Spark's settings under
// spark.hadoop.fs.s3a: endpoint, endpoint.region, path.style.access, access.key, secret.key and session.token.
package cloud

import (
	"context"
	"fmt"
	"net/url"

	gcs "cloud.google.com/go/storage"
	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
	"gocloud.dev/blob/gcsblob"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/storage/bucket"
	"github.com/hibana-go/hibana/internal/task"
)

func init() {
	register("s3", openS3)
	register("s3a", openS3)
	register("gs", openGoogle)
	register("azblob", openAzure)
}

func register(scheme string, open func(context.Context, conf.Values, string) (*bucket.FS, error)) {
	storage.Register(scheme, func(ctx context.Context, settings conf.Values, name string) (storage.FS, error) {
		if name == "" {
			return nil, task.Permanent(fmt.Errorf("the path names no bucket; write %s://bucket/key", scheme))
		}
		fsys, err := open(context.WithoutCancel(ctx), settings, name) // credentials keep the context, to renew themselves
		if err != nil {
			return nil, err
		}
		fsys.URL = scheme + "://" + name
		return fsys, nil
	})
}

func openGoogle(ctx context.Context, _ conf.Values, name string) (*bucket.FS, error) {
	b, err := blob.DefaultURLMux().OpenBucketURL(ctx, &url.URL{Scheme: gcsblob.Scheme, Host: name})
	// Google would unpack an object whose Content-Encoding is gzip, and neither its size nor ranges would hold.
	asStored := func(as func(any) bool) error {
		if object := (**gcs.ObjectHandle)(nil); as(&object) {
			*object = (*object).ReadCompressed(true)
		}
		return nil
	}
	return &bucket.FS{Bucket: b, ReadOptions: &blob.ReaderOptions{BeforeRead: asStored}}, err
}

func openAzure(ctx context.Context, _ conf.Values, container string) (*bucket.FS, error) {
	b, err := blob.DefaultURLMux().OpenBucketURL(ctx, &url.URL{Scheme: azureblob.Scheme, Host: container})
	return &bucket.FS{Bucket: b}, err
}
