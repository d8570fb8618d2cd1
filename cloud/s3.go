package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/middleware"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/storage/bucket"
	"github.com/hibana-go/hibana/internal/task"
)

const (
	s3MaxCopy = 5 << 30
	maxDials  = 5
	// abortGrace is how long a cancelled upload has to clean up after itself.
	abortGrace = 10 * time.Second
)

// s3Properties are the properties as one bucket sees them.
type s3Properties struct {
	properties
	bucket string
}

// get returns a property by its name after "fs.s3a.", or by a former name. One for the bucket wins over one for all.
func (p s3Properties) get(names ...string) string {
	var full []string
	for _, prefix := range []string{s3Prefix + "bucket." + p.bucket + ".", s3Prefix} {
		for _, name := range names {
			full = append(full, prefix+name)
		}
	}
	return p.first(full...)
}

// flag returns nil if the property is not set.
func (p s3Properties) flag(name string) (*bool, error) {
	text := p.get(name)
	if text == "" {
		return nil, nil
	}
	value, err := strconv.ParseBool(text)
	if err != nil {
		return nil, fmt.Errorf("%s%s=%q: want true or false", s3Prefix, name, text)
	}
	return &value, nil
}

// amazonsEndpoint matches Amazon's endpoint for all regions, and that of one region.
var amazonsEndpoint = regexp.MustCompile(`^(?:https://)?s3(?:[.-]([a-z]+(?:-[a-z]+)+-\d+))?\.amazonaws\.com/?$`)

// endpoint returns the server's URL and region, or "" for what the AWS library is to choose.
func (p s3Properties) endpoint() (address, region string, err error) {
	address, region = p.get("endpoint"), p.get("endpoint.region")
	if parts := amazonsEndpoint.FindStringSubmatch(address); parts != nil && parts[1] == "" {
		return "", region, nil // many site files spell out this default, which serves only us-east-1 by path
	} else if parts != nil {
		region = cmp.Or(region, parts[1])
	}
	secure, err := p.flag("connection.ssl.enabled")
	switch {
	case address == "" || strings.Contains(address, "://"):
		return address, region, err
	case secure == nil || *secure:
		return "https://" + address, region, err
	}
	return "http://" + address, region, err
}

func openS3(ctx context.Context, settings conf.Values, name string) (*bucket.FS, error) {
	p := s3Properties{readProperties(settings), name}
	endpoint, region, endpointErr := p.endpoint()
	pathStyle, styleErr := p.flag("path.style.access")
	sealing, sealingErr := encryptionOf(p)
	cfg, err := config.LoadDefaultConfig(ctx, config.WithRegion(region), config.WithDefaultRegion("us-east-1"))
	if err = cmp.Or(endpointErr, styleErr, sealingErr, err); err == nil {
		cfg.Credentials, err = s3Credentials(ctx, p, s3Properties{settings.WithPrefix(hadoop.SettingPrefix), name}, cfg.Credentials)
	}
	if err != nil {
		return nil, task.Permanent(err)
	}
	client := s3.NewFromConfig(cfg, func(o *s3.Options) {
		if endpoint != "" {
			o.BaseEndpoint = &endpoint
		}
		// Few servers but Amazon's have a host name for each bucket.
		o.UsePathStyle = *cmp.Or(pathStyle, new(o.BaseEndpoint != nil))
		o.Retryer = s3Retryer(cfg.RetryMode)               // AWS_MAX_ATTEMPTS still counts
		o.DisableLogOutputChecksumValidationSkipped = true // a range has no checksum
		o.APIOptions = append(o.APIOptions, func(stack *middleware.Stack) error {
			return errors.Join(
				stack.Initialize.Add(middleware.InitializeMiddlewareFunc("Encryption", sealing.apply), middleware.Before),
				stack.Initialize.Add(middleware.InitializeMiddlewareFunc("OutlastCancellation", outlastCancellation), middleware.Before))
		})
	})
	maxCopy := int64(s3MaxCopy)
	if server := aws.ToString(client.Options().BaseEndpoint); sealing.key != nil && server != "" && !strings.Contains(server, ".amazonaws.com") {
		maxCopy = -1 // SeaweedFS garbles a copy of an object with SSE-C, and reports success
	}
	b, err := s3blob.OpenBucket(ctx, client, name, &s3blob.Options{RequestChecksumCalculation: cfg.RequestChecksumCalculation})
	return &bucket.FS{
		Bucket: b, MaxCopy: maxCopy, CopyOptions: &blob.CopyOptions{BeforeCopy: escapeSpaces},
		ObjectID: s3ObjectID,
		Hint:     func(err error) string { return regionHint(err, cfg.Region) },
	}, err
}

// outlastCancellation lets a cancelled upload be aborted, or else its parts would stay, unseen and paid for.
// The request that begins an upload goes on too, since only its reply tells what to abort.
func outlastCancellation(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
	switch in.Parameters.(type) {
	case *s3.CreateMultipartUploadInput, *s3.AbortMultipartUploadInput:
		lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		stop := context.AfterFunc(ctx, func() { time.AfterFunc(abortGrace, cancel) })
		defer stop()
		return next.HandleInitialize(lasting, in)
	}
	return next.HandleInitialize(ctx, in)
}

// s3Retryer retries for longer than the library's own, which gives up after three attempts, and sooner still
// once many requests have failed, as they do when a commit is throttled.
func s3Retryer(mode aws.RetryMode) aws.Retryer {
	patient := func(o *retry.StandardOptions) {
		o.MaxAttempts, o.RateLimiter, o.Backoff = maxAttempts, ratelimit.None, retry.BackoffDelayerFunc(s3Pause)
		o.Retryables = append(o.Retryables, retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
			if slices.Contains(transientStatuses, s3Status(err)) {
				return aws.TrueTernary
			}
			return aws.UnknownTernary
		}))
	}
	if mode == aws.RetryModeAdaptive {
		return retry.NewAdaptiveMode(func(o *retry.AdaptiveModeOptions) { o.StandardOptions = append(o.StandardOptions, patient) })
	}
	return retry.NewStandard(patient)
}

// s3Pause returns the wait before the next attempt. It ends the attempts early if there is no server to wait for,
// so that a wrong endpoint is reported within seconds.
func s3Pause(attempt int, err error) (time.Duration, error) {
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" && attempt >= maxDials {
		return 0, err
	}
	limit := min(firstPause<<min(attempt, maxAttempts)/2, maxPause)
	return limit/2 + rand.N(limit/2), nil
}

// s3Status returns the HTTP status behind an error, or 0.
func s3Status(err error) int {
	if e, ok := errors.AsType[*awshttp.ResponseError](err); ok && e.Response != nil {
		return e.HTTPStatusCode()
	}
	return 0
}

func s3ObjectID(as func(any) bool) string {
	var (
		listed types.Object
		head   s3.HeadObjectOutput
		got    s3.GetObjectOutput
	)
	switch {
	case as(&listed):
		return bucket.BareETag(listed.ETag)
	case as(&head):
		return bucket.BareETag(head.ETag)
	case as(&got):
		return bucket.BareETag(got.ETag)
	}
	return ""
}

// escapeSpaces respells the source of a copy: s3blob writes a space as +, which some servers take for itself.
func escapeSpaces(as func(any) bool) error {
	if input := (*s3.CopyObjectInput)(nil); as(&input) {
		input.CopySource = new(strings.ReplaceAll(*input.CopySource, "+", "%20"))
	}
	return nil
}

func regionHint(err error, asked string) string {
	if e, ok := errors.AsType[*awshttp.ResponseError](err); ok && e.Response != nil {
		if region := e.Response.Header.Get("X-Amz-Bucket-Region"); region != "" && region != asked {
			return fmt.Sprintf("the bucket is in the region %q; set AWS_REGION or %sendpoint.region to that", region, hadoop.SettingPrefix+s3Prefix)
		}
	}
	return ""
}
