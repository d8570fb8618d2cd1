// Package bucket makes a file system of an object store. A folder is the objects whose keys start with its name and a slash.
package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
	"golang.org/x/sync/errgroup"

	"github.com/hibana-go/hibana/internal/storage"
)

// FS is a [storage.FS] and a [storage.ObjectStore].
type FS struct {
	Bucket *blob.Bucket
	// URL is the bucket's, such as s3://logs.
	URL string
	// MaxCopy is the size of the largest object that the store copies by itself. Zero means any, and -1 none.
	MaxCopy int64
	// These adjust every read and copy. They may be nil.
	ReadOptions *blob.ReaderOptions
	CopyOptions *blob.CopyOptions
	// BeforeWrite is [blob.WriterOptions.BeforeWrite] for every upload. It may be nil.
	BeforeWrite func(as func(any) bool) error
	// ObjectID returns what tells an object from one that replaces it, such as an ETag. It gets the As method of a
	// [blob.ListObject], [blob.Attributes] or [blob.Reader], and must give the same for each. It may be nil.
	ObjectID func(as func(any) bool) string
	// IsFolder gets the As method of a [blob.Attributes], and reports whether the object stands for a folder. It may be nil.
	IsFolder func(as func(any) bool) bool
	// Hint returns advice on an error, or "". It may be nil.
	Hint func(error) string
}

const (
	// uploadPart times the 10,000 parts that S3 allows is the largest file.
	uploadPart     = 8 << 20
	deletesAtATime = 32
	// oldFolderMark ends the empty objects that stood for folders in early Hadoop, and still do on EMR.
	oldFolderMark = "_$folder$"
)

// BareETag drops the quotes and the mark of a weak tag, which a listing and a header may write differently.
func BareETag[T ~string](tag *T) string {
	if tag == nil {
		return ""
	}
	return strings.Trim(strings.TrimPrefix(string(*tag), "W/"), `"`)
}

func keyOf(name string) string { return strings.TrimPrefix(name, "/") }

func prefixOf(dir string) string {
	if dir == "/" {
		return ""
	}
	return keyOf(dir) + "/"
}

// explain names the object, and makes a missing one match [fs.ErrNotExist].
func (f *FS) explain(op, name string, err error) error {
	switch {
	case err == nil:
		return nil
	case isMissing(err) && op == opList:
		return fmt.Errorf("the bucket %s does not exist", f.URL)
	case isMissing(err):
		err = fs.ErrNotExist
	case gcerrors.Code(err) == gcerrors.PermissionDenied:
		err = fmt.Errorf("%w; check the credentials and what they may do: %w", fs.ErrPermission, err)
	case f.Hint != nil && f.Hint(err) != "":
		err = fmt.Errorf("%s: %w", f.Hint(err), err)
	}
	return &fs.PathError{Op: op, Path: f.URL + name, Err: err}
}

const opList = "list"

func isMissing(err error) bool { return gcerrors.Code(err) == gcerrors.NotFound }

// Stat implements [storage.FS]. An empty object gives way to a folder of the same name, which some stores mark so.
func (f *FS) Stat(ctx context.Context, name string) (storage.Info, error) {
	info, isObject := storage.Info{Name: path.Base(name)}, false
	if name != "/" {
		attributes, err := f.Bucket.Attributes(ctx, keyOf(name))
		if isObject = err == nil; isObject {
			info = f.describe(name, attributes)
		} else if !isMissing(err) {
			return storage.Info{}, f.explain("stat", name, err)
		}
		if isObject && f.IsFolder != nil && f.IsFolder(attributes.As) {
			return storage.Info{Name: info.Name, Kind: storage.Folder}, nil
		}
		if info.Size > 0 {
			return info, nil
		}
	}
	// One key would do, but SeaweedFS may spend a short page on folders that have been emptied.
	first, _, err := f.Bucket.ListPage(ctx, blob.FirstPageToken, 1000, &blob.ListOptions{Prefix: prefixOf(name)})
	switch {
	case err != nil:
		return storage.Info{}, f.explain(opList, name, err)
	case len(first) > 0 || name == "/":
		info = storage.Info{Name: info.Name, Kind: storage.Folder}
	case !isObject:
		return storage.Info{}, &fs.PathError{Op: "stat", Path: f.URL + name, Err: fs.ErrNotExist}
	}
	return info, nil
}

func (f *FS) describe(name string, attributes *blob.Attributes) storage.Info {
	return storage.Info{Name: path.Base(name), Size: attributes.Size, Modified: attributes.ModTime, Identity: f.identify(attributes.As, attributes.ModTime)}
}

// identify falls back on an object's time if the store has nothing better.
func (f *FS) identify(as func(any) bool, modified time.Time) storage.Identity {
	if f.ObjectID == nil {
		return storage.Identity{ID: strconv.FormatInt(modified.UnixNano(), 10)}
	}
	return storage.Identity{ID: f.ObjectID(as)}
}

// List implements [storage.FS]. A folder that does not exist is empty.
func (f *FS) List(ctx context.Context, dir string) ([]storage.Info, error) {
	return f.ListPrefix(ctx, dir, "")
}

// ListPrefix implements [storage.PrefixLister].
func (f *FS) ListPrefix(ctx context.Context, dir, start string) ([]storage.Info, error) {
	var infos []storage.Info
	prefix, folders, seen := prefixOf(dir), map[string]bool{}, map[string]bool{}
	err := f.each(ctx, dir, start, "/", func(o *blob.ListObject) error {
		info := storage.Info{Name: strings.TrimPrefix(o.Key, prefix), Size: o.Size, Modified: o.ModTime}
		switch {
		case seen[o.Key]: // Azure can have two entries for one name
			return nil
		case info.Name == "/" || info.Name == "" && o.Size > 0:
			return fmt.Errorf("%s/%s cannot be read as a path: the key has an empty element", f.URL, o.Key)
		case info.Name == "" || o.Size == 0 && strings.HasSuffix(info.Name, oldFolderMark):
			return nil
		case o.IsDir:
			info.Name, info.Kind = strings.TrimSuffix(info.Name, "/"), storage.Folder
			folders[info.Name] = true
		default:
			info.Identity = f.identify(o.As, o.ModTime)
		}
		infos, seen[o.Key] = append(infos, info), true
		return nil
	})
	return slices.DeleteFunc(infos, func(i storage.Info) bool { return i.Kind == storage.Regular && i.Size == 0 && folders[i.Name] }), err
}

// each visits the objects below dir whose names there begin with start, page after page.
func (f *FS) each(ctx context.Context, dir, start, delimiter string, visit func(*blob.ListObject) error) error {
	objects := f.Bucket.List(&blob.ListOptions{Prefix: prefixOf(dir) + start, Delimiter: delimiter})
	for {
		o, err := objects.Next(ctx)
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
			return nil
		} else if err != nil {
			return f.explain(opList, dir, err)
		}
		if err := visit(o); err != nil {
			return err
		}
	}
}

// Create implements [storage.FS]. The object appears at Close, unless ctx has been cancelled.
func (f *FS) Create(ctx context.Context, name string) (io.WriteCloser, error) {
	options := &blob.WriterOptions{ContentType: "application/octet-stream", BufferSize: uploadPart, MaxConcurrency: 2, BeforeWrite: f.BeforeWrite}
	w, err := f.Bucket.NewWriter(ctx, keyOf(name), options)
	if err != nil {
		return nil, f.explain("create", name, err)
	}
	return writer{w, f, name}, nil
}

type writer struct {
	w    *blob.Writer
	fsys *FS
	name string
}

func (w writer) Write(p []byte) (int, error) {
	n, err := w.w.Write(p)
	return n, w.fsys.explain("write", w.name, err)
}

func (w writer) Close() error { return w.fsys.explain("write", w.name, w.w.Close()) }

// Mkdir implements [storage.FS]. It does nothing: a folder appears with its first object.
func (*FS) Mkdir(context.Context, string) error { return nil }

// Rename implements [storage.FS], and always fails.
func (f *FS) Rename(_ context.Context, from, _ string) error {
	return &fs.PathError{Op: "rename", Path: f.URL + from, Err: errors.ErrUnsupported}
}

// Copy implements [storage.ObjectStore]. An object over MaxCopy passes through this process.
func (f *FS) Copy(ctx context.Context, from, to string) error {
	r, err := f.open(ctx, from)
	if err != nil {
		return err
	}
	defer r.Close()
	if f.MaxCopy == 0 || r.Size <= f.MaxCopy {
		return f.explain("copy", from, f.Bucket.Copy(ctx, keyOf(to), keyOf(from), f.CopyOptions))
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	w, err := f.Create(ctx, to)
	if err != nil {
		return err
	}
	if _, err := io.Copy(w, r); err != nil {
		abandon()
		_ = w.Close() // it reports the cancellation
		return err
	}
	return w.Close()
}

// Remove implements [storage.FS]. An empty object may be a folder that can be deleted only when it is empty,
// so those go last, the deepest first.
func (f *FS) Remove(ctx context.Context, name string) error {
	emptyByDepth := map[int][]string{}
	if name != "/" {
		emptyByDepth[-1] = []string{keyOf(name)}
	}
	err := f.deleteKeys(ctx, func(ctx context.Context, remove func(key string)) error {
		return f.each(ctx, name, "", "", func(o *blob.ListObject) error {
			if depth := strings.Count(o.Key, "/"); o.Size == 0 {
				emptyByDepth[depth] = append(emptyByDepth[depth], o.Key)
			} else {
				remove(o.Key)
			}
			return nil
		})
	})
	for _, depth := range slices.Backward(slices.Sorted(maps.Keys(emptyByDepth))) {
		if err != nil {
			break
		}
		err = f.deleteKeys(ctx, func(_ context.Context, remove func(key string)) error {
			for _, key := range emptyByDepth[depth] {
				remove(key)
			}
			return nil
		})
	}
	return err
}

// deleteKeys deletes, several at a time, the keys that choose passes to remove.
func (f *FS) deleteKeys(ctx context.Context, choose func(ctx context.Context, remove func(key string)) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(deletesAtATime)
	group.Go(func() error {
		return choose(ctx, func(key string) {
			group.Go(func() error {
				if err := f.Bucket.Delete(ctx, key); !isMissing(err) {
					return f.explain("remove", "/"+key, err)
				}
				return nil
			})
		})
	})
	return group.Wait()
}

// Close closes the bucket.
func (f *FS) Close() error { return f.Bucket.Close() }
