package azure

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob/driver"
)

const defaultPageSize = 1000

// ListPaged lists each spelling of the prefix in turn, so a key may come twice, and only a page is in order.
// A page token is the index of the spelling, as one byte, followed by Azure's marker.
func (s store) ListPaged(ctx context.Context, opts *driver.ListOptions) (*driver.ListPage, error) {
	prefixes, turn := spellings(opts.Prefix), 0
	options := &container.ListBlobsHierarchyOptions{
		MaxResults: new(int32(cmp.Or(opts.PageSize, defaultPageSize))), Include: container.ListBlobsInclude{Metadata: true},
	}
	if token := opts.PageToken; len(token) > 0 {
		if turn = int(token[0]); len(token) > 1 {
			options.Marker = new(string(token[1:]))
		}
	}
	options.Prefix = &prefixes[turn]
	listed, err := s.client.NewListBlobsHierarchyPager(opts.Delimiter, options).NextPage(ctx)
	if err != nil {
		return nil, err
	}
	page := &driver.ListPage{Objects: objectsOf(valueOf(listed.Segment), opts.Delimiter)}
	for _, o := range page.Objects {
		if key, ok := original(o.Key); ok && strings.HasPrefix(key, opts.Prefix) {
			o.Key = key
		} else if turn > 0 {
			return nil, fmt.Errorf("another program has put %q in a folder whose name Hibana's first release rewrote; give the path as it is spelled there", o.Key)
		}
	}
	slices.SortFunc(page.Objects, func(a, b *driver.ListObject) int { return strings.Compare(a.Key, b.Key) })
	if marker := valueOf(listed.NextMarker); marker != "" {
		page.NextPageToken = append([]byte{byte(turn)}, marker...)
	} else if turn+1 < len(prefixes) {
		page.NextPageToken = []byte{byte(turn + 1)}
	}
	return page, nil
}

func objectsOf(segment container.BlobHierarchyListSegment, delimiter string) (objects []*driver.ListObject) {
	for _, folder := range segment.BlobPrefixes {
		objects = append(objects, &driver.ListObject{Key: valueOf(folder.Name), IsDir: true})
	}
	for _, item := range segment.BlobItems {
		p := valueOf(item.Properties)
		a := describe(p.BlobType, p.CreationTime, p.ETag, item.Metadata)
		o := &driver.ListObject{Key: valueOf(item.Name), Size: valueOf(p.ContentLength), ModTime: valueOf(p.LastModified), AsFunc: a.as}
		if a.folder && delimiter != "" {
			o = &driver.ListObject{Key: o.Key + delimiter, IsDir: true}
		}
		objects = append(objects, o)
	}
	return objects
}
