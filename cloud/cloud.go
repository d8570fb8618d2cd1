// Package cloud lets paths name objects in Amazon S3 and stores like it (s3:// or s3a://), Google Cloud Storage (gs://)
// and Azure Storage (azblob://, and Hadoop's abfss:// and wasbs://). A program switches it on with
//
//	import _ "github.com/hibana-go/hibana/cloud"
//
// Each process finds credentials as the vendor's own tools do. S3, abfss and wasbs also take Hadoop's properties
// for endpoints, credentials and encryption, from core-site.xml and from the settings under spark.hadoop.
package cloud

import (
	"context"
	"fmt"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/storage/bucket"
	"github.com/hibana-go/hibana/internal/task"
)

func init() {
	register(openS3, "s3", "s3a")
	register(openGoogle, "gs")
	register(openAzure, "azblob")
	register(openHadoopAzure, "abfs", "abfss", "wasb", "wasbs")
	storage.RegisterExport(exportSite)
}

func register(open func(context.Context, conf.Values, string) (*bucket.FS, error), schemes ...string) {
	for _, scheme := range schemes {
		storage.Register(scheme, func(ctx context.Context, settings conf.Values, name string) (storage.FS, error) {
			if name == "" {
				return nil, task.Permanent(fmt.Errorf("the path names no bucket; write %s://bucket/key", scheme))
			}
			fsys, err := open(context.WithoutCancel(ctx), settings, name) // credentials keep the context, to renew themselves
			if err != nil {
				return nil, err
			}
			fsys.URL = scheme + "://" + name
			if fsys.IsFolder != nil {
				return bucket.Hierarchy{FS: fsys}, nil
			}
			return fsys, nil
		})
	}
}
