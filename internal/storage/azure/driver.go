// Package azure is a driver of gocloud.dev/blob for Azure Blob Storage.
//
// The driver that comes with gocloud rewrites characters such as % in names, so it cannot reach what other programs
// have stored under them. It also lets Go unpack a blob whose Content-Encoding is gzip, and takes a failure
// to look up a host for a missing blob.
package azure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	azblob "github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob"
	"gocloud.dev/blob/driver"
	"gocloud.dev/gcerrors"

	"github.com/hibana-go/hibana/internal/storage/bucket"
)

// Open returns a container as a file system.
func Open(client *container.Client) *bucket.FS {
	return &bucket.FS{Bucket: blob.NewBucket(store{client}), ObjectID: objectID, IsFolder: isFolder}
}

// store is a [driver.Bucket] with as much as package bucket uses.
type store struct{ client *container.Client }

// about is what the driver tells through the As methods.
type about struct {
	id     string
	folder bool
}

func (a about) as(target any) bool {
	p, ok := target.(*about)
	if ok {
		*p = a
	}
	return ok
}

func objectID(as func(any) bool) string {
	var a about
	as(&a)
	return a.id
}

func isFolder(as func(any) bool) bool {
	var a about
	return as(&a) && a.folder
}

// describe identifies a blob by its ETag, except for an append blob: that is a growing log, whose ETag changes with
// every line. A folder of a hierarchical namespace, or of Hadoop's wasb, is an empty blob with a mark in its metadata.
func describe(kind *azblob.BlobType, created *time.Time, tag *azcore.ETag, metadata map[string]*string) (a about) {
	if valueOf(kind) != azblob.BlobTypeAppendBlob {
		a.id = bucket.BareETag(tag)
	} else if created != nil {
		a.id = created.UTC().Format(time.RFC3339)
	}
	for name, value := range metadata {
		a.folder = a.folder || strings.EqualFold(name, "hdi_isfolder") && valueOf(value) == "true"
	}
	return a
}

func valueOf[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

func status(err error) int {
	if response, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return response.StatusCode
	}
	return 0
}

func isMissing(err error) bool { return status(err) == http.StatusNotFound }

func (store) ErrorCode(err error) gcerrors.ErrorCode {
	switch status(err) {
	case http.StatusNotFound:
		return gcerrors.NotFound
	case http.StatusUnauthorized, http.StatusForbidden:
		return gcerrors.PermissionDenied
	}
	return gcerrors.Unknown
}

func (s store) Attributes(ctx context.Context, key string) (found *driver.Attributes, err error) {
	for _, name := range spellings(key) {
		p, headErr := s.client.NewBlobClient(name).GetProperties(ctx, nil)
		switch {
		case isMissing(headErr):
			err = headErr
		case headErr != nil:
			return nil, headErr
		case found == nil:
			as := describe(p.BlobType, p.CreationTime, p.ETag, p.Metadata).as
			found = &driver.Attributes{Size: valueOf(p.ContentLength), ModTime: valueOf(p.LastModified), AsFunc: as}
		case valueOf(p.ContentLength) > 0:
			return nil, fmt.Errorf("both %q and %q, as Hibana's first release wrote that name, exist; remove or rename one", key, name)
		}
	}
	if found != nil {
		return found, nil
	}
	return nil, err
}

// trySpellings makes a request about an existing blob, under whichever name it has.
func (s store) trySpellings(key string, request func(*azblob.Client) error) (err error) {
	for _, name := range spellings(key) {
		if err = request(s.client.NewBlobClient(name)); !isMissing(err) {
			break
		}
	}
	return err
}

func (s store) NewRangeReader(ctx context.Context, key string, offset, length int64, _ *driver.ReaderOptions) (driver.Reader, error) {
	// Azure sends a blob as it is stored. Unless the request has this header, Go unpacks one that says it is gzip.
	ctx = policy.WithHTTPHeader(ctx, http.Header{"Accept-Encoding": {"identity"}})
	options := &azblob.DownloadStreamOptions{Range: azblob.HTTPRange{Offset: offset, Count: max(length, 0)}}
	var got azblob.DownloadStreamResponse
	err := s.trySpellings(key, func(b *azblob.Client) (err error) {
		got, err = b.DownloadStream(ctx, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	attributes := driver.ReaderAttributes{Size: valueOf(got.ContentLength), ModTime: valueOf(got.LastModified)}
	if _, total, isRange := strings.Cut(valueOf(got.ContentRange), "/"); isRange {
		attributes.Size, _ = strconv.ParseInt(total, 10, 64) // a reader notices a wrong size
	}
	return &reader{got.Body, attributes, describe(got.BlobType, got.CreationTime, got.ETag, nil)}, nil
}

type reader struct {
	io.ReadCloser
	attributes driver.ReaderAttributes
	about      about
}

func (r *reader) Attributes() *driver.ReaderAttributes { return &r.attributes }
func (r *reader) As(target any) bool                   { return r.about.as(target) }

func (s store) NewTypedWriter(ctx context.Context, key, contentType string, opts *driver.WriterOptions) (driver.Writer, error) {
	content, pipe := io.Pipe()
	w := writer{pipe, make(chan error, 1)}
	go func() {
		_, err := s.client.NewBlockBlobClient(key).UploadStream(ctx, content, &blockblob.UploadStreamOptions{
			BlockSize: int64(opts.BufferSize), Concurrency: opts.MaxConcurrency, HTTPHeaders: &azblob.HTTPHeaders{BlobContentType: &contentType},
		})
		content.CloseWithError(err)
		if err == nil {
			err = s.deleteRewritten(ctx, key)
		}
		w.outcome <- err
	}()
	return w, nil
}

type writer struct {
	*io.PipeWriter
	outcome chan error
}

func (w writer) Close() error { return errors.Join(w.PipeWriter.Close(), <-w.outcome) }

// Copy is a step of a commit, which is repeated until it succeeds. So it can delete the blob that it
// replaces first, and no reader ever finds both spellings.
func (s store) Copy(ctx context.Context, to, from string, _ *driver.CopyOptions) error {
	if err := s.deleteRewritten(ctx, to); err != nil {
		return err
	}
	target := s.client.NewBlobClient(to)
	var state azblob.CopyStatusType
	err := s.trySpellings(from, func(source *azblob.Client) error {
		started, err := target.StartCopyFromURL(ctx, source.URL(), nil)
		state = valueOf(started.CopyStatus)
		return err
	})
	for err == nil && state == azblob.CopyStatusTypePending {
		select {
		case <-time.After(250 * time.Millisecond):
		case <-ctx.Done():
		}
		var p azblob.GetPropertiesResponse
		p, err = target.GetProperties(ctx, nil)
		state = valueOf(p.CopyStatus)
	}
	if err == nil && state != azblob.CopyStatusTypeSuccess {
		return fmt.Errorf("the copy ended in the state %q", state)
	}
	return err
}

func (s store) Delete(ctx context.Context, key string, _ *driver.DeleteOptions) error {
	if err := s.deleteRewritten(ctx, key); err != nil {
		return err
	}
	_, err := s.client.NewBlobClient(key).Delete(ctx, nil)
	return err
}

// deleteRewritten deletes the blob that the first release would have written for key, if that had another name.
func (s store) deleteRewritten(ctx context.Context, key string) error {
	if old := rewritten(key); old != key {
		if _, err := s.client.NewBlobClient(old).Delete(ctx, nil); !isMissing(err) {
			return err
		}
	}
	return nil
}

func (store) SignedURL(context.Context, string, *driver.SignedURLOptions) (string, error) {
	return "", errors.ErrUnsupported
}

func (store) As(any) bool                        { return false }
func (store) ErrorAs(err error, target any) bool { return errors.As(err, target) }
func (store) Close() error                       { return nil }
