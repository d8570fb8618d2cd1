package yarn

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/storage/hdfs"
)

// stagingRoot holds a private folder for each running application.
const stagingRoot = ".hibanaStaging"

// Names in the staging folder, and below localDir in a container. Users' names are kept out of
// both, because a NodeManager passes them to a shell.
const (
	programFile = "program"
	planFile    = "plan"
	siteFile    = "conf/core-site.xml"
	// These let an ApplicationMaster log in.
	keytabFile   = "keytab"
	kerberosFile = "conf/krb5.conf"

	localDir = ".hibana"
)

func userFile(i int) string { return fmt.Sprint("file-", i) }

// staging is a folder on HDFS from which NodeManagers fetch an application's files.
type staging struct {
	fs  *hdfs.FS
	dir string
}

// openStagingRoot returns the folder that holds this user's staging folders.
func openStagingRoot(ctx context.Context, config *hadoop.Config, settings conf.Values) (staging, error) {
	// Resolved as under any other master, a folder without a scheme would be local.
	onYARN, err := conf.Parse(settings.Given(), map[string]string{conf.Master.Name: "yarn"})
	if err != nil {
		return staging{}, err
	}
	base, err := storage.New(onYARN).Resolve(cmp.Or(conf.StagingDir.Get(settings), "."))
	if err != nil {
		return staging{}, err
	}
	if base.Scheme != hdfs.Scheme {
		return staging{}, fmt.Errorf("YARN gets the program through HDFS, and %s is not on it; set fs.defaultFS or %s to an hdfs:// URL", base, conf.StagingDir.Name)
	}
	if conf.StagingDir.Get(settings) != "" { // it may be shared, and only its owner can write in a folder that is made there
		base = base.Join(config.User)
	}
	return openStaging(ctx, config, base.Join(stagingRoot).String())
}

// splitURL takes apart the URL of a file on HDFS.
func splitURL(url string) (authority, name string, ok bool) {
	rest, ok := strings.CutPrefix(url, hdfs.Scheme+"://")
	authority, name, _ = strings.Cut(rest, "/")
	return authority, "/" + name, ok
}

func openStaging(ctx context.Context, config *hadoop.Config, url string) (staging, error) {
	authority, dir, _ := splitURL(url)
	fs, err := hdfs.Connect(ctx, config, authority)
	return staging{fs, dir}, err
}

func (s staging) of(id yarnrpc.ApplicationID) staging {
	return staging{s.fs, path.Join(s.dir, id.String())}
}

func (s staging) url() string { return hdfs.Scheme + "://" + s.fs.Authority() + s.dir }

func (s staging) put(ctx context.Context, name string, content io.Reader) error {
	w, err := s.fs.Create(ctx, path.Join(s.dir, name))
	if err != nil {
		return err
	}
	_, err = io.Copy(w, content)
	return cmp.Or(err, w.Close())
}

func (s staging) putFile(ctx context.Context, name, local string) error {
	f, err := os.Open(local)
	if err != nil {
		return err
	}
	defer f.Close()
	return s.put(ctx, name, f)
}

func (s staging) putMessage(ctx context.Context, name string, m proto.Message) error {
	encoded, err := proto.Marshal(m)
	if err != nil {
		return err
	}
	return s.put(ctx, name, bytes.NewReader(encoded))
}

func (s staging) getMessage(ctx context.Context, name string, m proto.Message) error {
	r, err := s.fs.Open(ctx, path.Join(s.dir, name))
	if err != nil {
		return err
	}
	defer r.Close()
	encoded, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	return proto.Unmarshal(encoded, m)
}

// resources describes staged files to a NodeManager, which puts them below localDir.
func (s staging) resources(ctx context.Context, names ...string) ([]yarnrpc.StringLocalResourceMap, error) {
	place := yarnrpc.URL{Scheme: hdfs.Scheme, Host: s.fs.Authority()}
	if host, port, err := net.SplitHostPort(place.Host); err == nil {
		n, _ := strconv.ParseInt(port, 10, 32) // the NameNode has answered there
		place.Host, place.Port = host, int32(n)
	}
	var resources []yarnrpc.StringLocalResourceMap
	for _, name := range names {
		place.File = path.Join(s.dir, name)
		info, statErr := s.fs.Stat(ctx, place.File)
		modified, err := s.fs.Modified(ctx, place.File)
		if err := cmp.Or(statErr, err); err != nil {
			return nil, err
		}
		resources = append(resources, yarnrpc.StringLocalResourceMap{Key: path.Join(localDir, name), Value: yarnrpc.LocalResource{
			Resource: place, Size: info.Size, Timestamp: modified.UnixMilli(),
			Type: yarnrpc.PlainFile, Visibility: yarnrpc.ThisApplicationOnly,
		}})
	}
	return resources, nil
}

func (s staging) remove(ctx context.Context) error { return s.fs.Remove(ctx, s.dir) }

// sweep removes the folders of applications that ended with nobody left to do so.
func (s staging) sweep(ctx context.Context, rm *yarnrpc.Client) error {
	entries, err := s.fs.List(ctx, s.dir)
	for _, entry := range entries {
		id, parseErr := yarnrpc.ParseApplicationID(entry.Name)
		if parseErr != nil {
			continue
		}
		// An unknown id may be about to be submitted, or belong to another YARN cluster.
		if report, reportErr := rm.Report(ctx, id); reportErr == nil && report.YarnApplicationState.Ended() {
			err = errors.Join(err, s.of(id).remove(ctx))
		}
	}
	return err
}
