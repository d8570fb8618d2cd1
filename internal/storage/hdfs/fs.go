// Package hdfs makes hdfs:// paths work. Importing it registers the scheme.
package hdfs

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"math"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/pb"
	"github.com/hibana-go/hibana/internal/hadoop/sasl"
	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/internal/task"
)

// Scheme starts the URL of a file on HDFS.
const Scheme = "hdfs"

func init() {
	storage.Register(Scheme, func(ctx context.Context, settings conf.Values, authority string) (storage.FS, error) {
		config, err := hadoop.Load(settings)
		if err != nil {
			return nil, task.Permanent(err)
		}
		return Connect(ctx, config, authority)
	})
	storage.RegisterDefault(workingFolder)
}

// FS is one HDFS name service. It implements [storage.FS] and [storage.Locator].
type FS struct {
	options
	authority    string
	clientName   string // holds the lease on the files being written
	nameNode     *ipc.Client
	suspects     suspects
	leaseRenewed atomic.Int64 // Unix seconds

	rpcProtection    sasl.Policy
	encryptsTransfer bool // as the NameNode says
	transferKey      transferKey
}

// Connect opens the name service or NameNode that authority names, or fs.defaultFS if it is empty.
func Connect(ctx context.Context, config *hadoop.Config, authority string) (*FS, error) {
	opts, err := readOptions(config)
	if err == nil && authority == "" {
		authority, err = defaultAuthority(config)
	}
	if err != nil {
		return nil, task.Permanent(err)
	}
	daemon, err := nameNodes(config, authority)
	if err != nil {
		return nil, task.Permanent(err)
	}
	f := &FS{options: opts, authority: authority, clientName: "hibana-" + rand.Text(), nameNode: ipc.NewClient(daemon)}
	var reply getServerDefaultsResponse
	err = f.nameNode.Call(ctx, "getServerDefaults", pb.Empty{}, &reply)
	if err != nil {
		f.Close()
		return nil, translate(err)
	}
	f.rpcProtection, f.encryptsTransfer = daemon.Protection, reply.ServerDefaults.EncryptDataTransfer
	if f.blockSize == 0 {
		f.blockSize = reply.ServerDefaults.BlockSize
	}
	if f.replication == 0 {
		f.replication = reply.ServerDefaults.Replication
	}
	return f, nil
}

// Authority returns the name service or NameNode, even if Connect was given none.
func (f *FS) Authority() string { return f.authority }

// Close closes the connections to the NameNode.
func (f *FS) Close() error { return f.nameNode.Close() }

// Stat implements [storage.FS].
func (f *FS) Stat(ctx context.Context, name string) (storage.Info, error) {
	status, err := f.status(ctx, name)
	return status.info(path.Base(name)), err
}

// Modified returns when a file was last closed, to the millisecond.
func (f *FS) Modified(ctx context.Context, name string) (time.Time, error) {
	status, err := f.status(ctx, name)
	return time.UnixMilli(status.ModificationTime), err
}

func (f *FS) status(ctx context.Context, name string) (hdfsFileStatus, error) {
	var reply getFileInfoResponse
	err := f.nameNode.Call(ctx, "getFileInfo", getFileInfoRequest{name}, &reply)
	if err == nil && reply.FS == nil || errors.Is(translate(err), syscall.ENOTDIR) {
		err = fs.ErrNotExist
	}
	if err != nil {
		return hdfsFileStatus{}, f.pathError("stat", name, err)
	}
	return *reply.FS, nil
}

func (s hdfsFileStatus) info(name string) storage.Info {
	modified := time.UnixMilli(s.ModificationTime)
	if s.FileType == directoryType {
		return storage.Info{Name: name, Kind: storage.Folder, Modified: modified}
	}
	identity := storage.Identity{ID: strconv.FormatInt(s.FileID, 10)}
	return storage.Info{Name: name, Size: s.Length, BlockSize: s.BlockSize, Modified: modified, Identity: identity}
}

// List implements [storage.FS].
func (f *FS) List(ctx context.Context, dir string) ([]storage.Info, error) {
	var infos []storage.Info
	for request := (getListingRequest{Src: dir}); ; {
		var reply getListingResponse
		err := f.nameNode.Call(ctx, "getListing", request, &reply)
		if err == nil && reply.DirList == nil {
			err = fs.ErrNotExist
		}
		if err != nil {
			return nil, f.pathError("list", dir, err)
		}
		for _, status := range reply.DirList.PartialListing {
			if len(status.Path) == 0 { // a file lists itself, without a name
				return nil, f.pathError("list", dir, syscall.ENOTDIR)
			}
			infos = append(infos, status.info(string(status.Path)))
			request.StartAfter = status.Path
		}
		if reply.DirList.RemainingEntries == 0 {
			return infos, nil
		}
	}
}

// Mkdir implements [storage.FS].
func (f *FS) Mkdir(ctx context.Context, name string) error { return f.mkdir(ctx, name, 0o777) }

// MkdirPrivate makes a folder that only its owner can enter, and its parents as Mkdir would.
func (f *FS) MkdirPrivate(ctx context.Context, name string) error {
	if err := f.Mkdir(ctx, path.Dir(name)); err != nil {
		return err
	}
	return f.mkdir(ctx, name, 0o700)
}

func (f *FS) mkdir(ctx context.Context, name string, mode int32) error {
	request := mkdirsRequest{Src: name, Masked: fsPermission{mode &^ f.umask}, Unmasked: fsPermission{mode}, CreateParent: true}
	return f.pathError("mkdir", name, f.nameNode.Call(ctx, "mkdirs", request, &pb.Empty{}))
}

// Rename implements [storage.FS].
func (f *FS) Rename(ctx context.Context, from, to string) error {
	err := f.nameNode.Call(ctx, "rename2", rename2Request{Src: from, Dst: to, OverwriteDest: true}, &pb.Empty{})
	return f.pathError("rename", from, err)
}

// Remove implements [storage.FS].
func (f *FS) Remove(ctx context.Context, name string) error {
	return f.pathError("remove", name, f.nameNode.Call(ctx, "delete", deleteRequest{Src: name, Recursive: true}, &pb.Empty{}))
}

// Blocks implements [storage.Locator]. No host is near an erasure-coded block, which is striped over many.
func (f *FS) Blocks(ctx context.Context, name string) ([]storage.Block, error) {
	located, err := f.locate(ctx, name, 0, math.MaxInt64)
	if err != nil {
		return nil, f.pathError("locate", name, err)
	}
	blocks := make([]storage.Block, len(located.Blocks))
	for i, b := range located.Blocks {
		blocks[i] = storage.Block{Offset: b.Offset, Length: b.B.NumBytes}
		if located.ECPolicy == nil {
			for _, node := range b.Locs {
				blocks[i].Hosts = append(blocks[i].Hosts, node.ID.HostName)
			}
		}
	}
	return blocks, nil
}

func (f *FS) locate(ctx context.Context, name string, offset, length int64) (locatedBlocks, error) {
	var reply getBlockLocationsResponse
	err := f.nameNode.Call(ctx, "getBlockLocations", getBlockLocationsRequest{name, offset, length}, &reply)
	if err == nil && reply.Locations.ECPolicy != nil {
		err = reply.Locations.ECPolicy.complete()
	}
	return reply.Locations, err
}

func (f *FS) pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: Scheme + "://" + f.authority + name, Err: translate(err)}
}

var errEncryptionZone = errors.New("the file is in an encryption zone, which Hibana does not support")

// translate gives the NameNode's exceptions the meanings that package io/fs has for them.
func translate(err error) error {
	remote, ok := errors.AsType[*ipc.RemoteError](err)
	switch failure, unauthenticated := errors.AsType[*ipc.AuthError](err); {
	case unauthenticated && !failure.MayPass:
		return task.Permanent(err)
	case unauthenticated, !ok:
		return err
	case strings.HasPrefix(remote.Message, "Path is not a file"):
		return syscall.EISDIR
	case remote.Class == "ParentNotDirectoryException", strings.HasSuffix(remote.Message, "(is not a directory)"):
		return syscall.ENOTDIR
	}
	switch remote.Class {
	case "FileNotFoundException":
		return kindError{remote, fs.ErrNotExist}
	case "FileAlreadyExistsException":
		return kindError{remote, fs.ErrExist}
	case "AccessControlException", "AuthorizationException":
		return task.Permanent(kindError{remote, fs.ErrPermission})
	case "UnknownCryptoProtocolVersionException":
		return task.Permanent(errEncryptionZone)
	}
	return err
}

// kindError keeps the NameNode's words, which name the user, the owner and the like.
type kindError struct {
	error
	kind error
}

func (e kindError) Unwrap() error { return e.kind }
