package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/storage/bucket"
	"github.com/hibana-go/hibana/internal/task"
)

const (
	s3Prefix  = "spark.hadoop.fs.s3a."
	s3MaxCopy = 5 << 30
)

func openS3(ctx context.Context, settings conf.Values, name string) (*bucket.FS, error) {
	given := settings.WithPrefix(s3Prefix)
	maps.Copy(given, settings.WithPrefix(s3Prefix+"bucket."+name+"."))
	cfg, err := s3Config(ctx, given)
	if err != nil {
		return nil, task.Permanent(err)
	}
	var pathStyle *bool
	if text, ok := given["path.style.access"]; ok {
		value, err := strconv.ParseBool(text)
		if pathStyle = &value; err != nil {
			return nil, task.Permanent(fmt.Errorf("setting %spath.style.access=%q: want true or false", s3Prefix, text))
		}
	}
	uploads := &s3blob.Options{RequestChecksumCalculation: cfg.RequestChecksumCalculation}
	client := s3.NewFromConfig(cfg, func(o *s3.Options) {
		if endpoint := given["endpoint"]; strings.Contains(endpoint, "://") {
			o.BaseEndpoint = &endpoint
		} else if endpoint != "" {
			o.BaseEndpoint = new("https://" + endpoint)
		}
		// Few servers but Amazon's have a host name for each bucket.
		o.UsePathStyle = *cmp.Or(pathStyle, new(o.BaseEndpoint != nil))
		o.DisableLogOutputChecksumValidationSkipped = true // a range has no checksum
	})
	b, err := s3blob.OpenBucket(ctx, client, name, uploads)
	return &bucket.FS{
		Bucket: b, MaxCopy: s3MaxCopy, CopyOptions: &blob.CopyOptions{BeforeCopy: escapeSpaces},
		Hint: func(err error) string { return regionHint(err, cfg.Region) },
	}, err
}

// escapeSpaces respells the source of a copy: s3blob writes a space as +, which some servers take for itself.
func escapeSpaces(as func(any) bool) error {
	if input := (*s3.CopyObjectInput)(nil); as(&input) {
		input.CopySource = new(strings.ReplaceAll(*input.CopySource, "+", "%20"))
	}
	return nil
}

func s3Config(ctx context.Context, given map[string]string) (aws.Config, error) {
	options := []func(*config.LoadOptions) error{config.WithRegion(given["endpoint.region"]), config.WithDefaultRegion("us-east-1")}
	switch id, secret := given["access.key"], given["secret.key"]; {
	case id != "" && secret != "":
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(id, secret, given["session.token"])))
	case id != "" || secret != "":
		return aws.Config{}, fmt.Errorf("give both of %[1]saccess.key and %[1]ssecret.key, or neither", s3Prefix)
	case strings.HasSuffix(given["aws.credentials.provider"], ".AnonymousAWSCredentialsProvider"):
		options = append(options, config.WithCredentialsProvider(aws.AnonymousCredentials{}))
	}
	return config.LoadDefaultConfig(ctx, options...)
}

func regionHint(err error, asked string) string {
	if e, ok := errors.AsType[*awshttp.ResponseError](err); ok && e.Response != nil {
		if region := e.Response.Header.Get("X-Amz-Bucket-Region"); region != "" && region != asked {
			return fmt.Sprintf("the bucket is in the region %q; set AWS_REGION or %sendpoint.region to that", region, s3Prefix)
		}
	}
	return ""
}
