package cloud

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/middleware"
)

// encryption is what requests say about server-side encryption. The zero value leaves it to the bucket.
type encryption struct {
	// These go with a request that makes an object.
	method             types.ServerSideEncryption
	kmsKey, kmsContext *string
	// These are for SSE-C, whose key goes with every request that touches an object's content.
	algorithm, key, keyMD5 *string
}

func encryptionOf(p s3Properties) (e encryption, err error) {
	key := p.get("encryption.key", "server-side-encryption.key")
	switch method := p.get("encryption.algorithm", "server-side-encryption-algorithm"); strings.ToUpper(method) {
	case "":
		return e, nil
	case "AES256":
		return encryption{method: types.ServerSideEncryptionAes256}, nil
	case "SSE-C":
		raw, err := base64.StdEncoding.DecodeString(key)
		if err != nil || len(raw) != 32 {
			return e, fmt.Errorf("SSE-C needs %sencryption.key to be 256 bits in base64", s3Prefix)
		}
		sum := md5.Sum(raw)
		return encryption{algorithm: new("AES256"), key: &key, keyMD5: new(base64.StdEncoding.EncodeToString(sum[:]))}, nil
	case "SSE-KMS":
		e.method = types.ServerSideEncryptionAwsKms
	case "DSSE-KMS":
		e.method = types.ServerSideEncryptionAwsKmsDsse
	default:
		return e, fmt.Errorf("%sencryption.algorithm is %q; want AES256, SSE-KMS, DSSE-KMS or SSE-C, since Hibana does not encrypt on the client", s3Prefix, method)
	}
	if key != "" {
		e.kmsKey = &key
	}
	e.kmsContext, err = kmsContext(p.get("encryption.context"))
	return e, err
}

// kmsContext turns Hadoop's "a=1, b=2" into S3's JSON in base64.
func kmsContext(list string) (*string, error) {
	if list == "" {
		return nil, nil
	}
	pairs := map[string]string{}
	for pair := range strings.SplitSeq(list, ",") {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("%sencryption.context has %q; want name=value", s3Prefix, pair)
		}
		pairs[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	encoded, err := json.Marshal(pairs)
	return new(base64.StdEncoding.EncodeToString(encoded)), err
}

// apply is a step before every request, because gocloud has no hook for some, such as the parts of an upload.
func (e encryption) apply(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
	switch r := in.Parameters.(type) {
	case *s3.PutObjectInput:
		r.ServerSideEncryption, r.SSEKMSKeyId, r.SSEKMSEncryptionContext = e.method, e.kmsKey, e.kmsContext
		r.SSECustomerAlgorithm, r.SSECustomerKey, r.SSECustomerKeyMD5 = e.algorithm, e.key, e.keyMD5
	case *s3.CreateMultipartUploadInput:
		r.ServerSideEncryption, r.SSEKMSKeyId, r.SSEKMSEncryptionContext = e.method, e.kmsKey, e.kmsContext
		r.SSECustomerAlgorithm, r.SSECustomerKey, r.SSECustomerKeyMD5 = e.algorithm, e.key, e.keyMD5
	case *s3.CopyObjectInput:
		r.ServerSideEncryption, r.SSEKMSKeyId, r.SSEKMSEncryptionContext = e.method, e.kmsKey, e.kmsContext
		r.SSECustomerAlgorithm, r.SSECustomerKey, r.SSECustomerKeyMD5 = e.algorithm, e.key, e.keyMD5
		r.CopySourceSSECustomerAlgorithm, r.CopySourceSSECustomerKey, r.CopySourceSSECustomerKeyMD5 = e.algorithm, e.key, e.keyMD5
	case *s3.UploadPartInput:
		r.SSECustomerAlgorithm, r.SSECustomerKey, r.SSECustomerKeyMD5 = e.algorithm, e.key, e.keyMD5
	case *s3.CompleteMultipartUploadInput:
		r.SSECustomerAlgorithm, r.SSECustomerKey, r.SSECustomerKeyMD5 = e.algorithm, e.key, e.keyMD5
	case *s3.GetObjectInput:
		r.SSECustomerAlgorithm, r.SSECustomerKey, r.SSECustomerKeyMD5 = e.algorithm, e.key, e.keyMD5
	case *s3.HeadObjectInput:
		r.SSECustomerAlgorithm, r.SSECustomerKey, r.SSECustomerKeyMD5 = e.algorithm, e.key, e.keyMD5
	}
	return next.HandleInitialize(ctx, in)
}
