package hdfs

import (
	"cmp"
	"fmt"
	"net"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/docker/go-units"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/sasl"
)

const (
	clientProtocol = "org.apache.hadoop.hdfs.protocol.ClientProtocol"
	defaultPort    = "8020"
)

// Home returns the user's folder on the default file system.
func Home(config *hadoop.Config) string {
	return path.Join("/", cmp.Or(config.Get("dfs.user.home.dir.prefix"), "/user"), config.User)
}

// workingFolder sends paths without a scheme to fs.defaultFS, on YARN only.
func workingFolder(settings conf.Values) (string, error) {
	if conf.Master.Get(settings) != "yarn" {
		return "", nil
	}
	config, err := hadoop.Load(settings)
	if err != nil || config.DefaultFS() == "" || strings.HasPrefix(config.DefaultFS(), "file:") {
		return "", err
	}
	return config.DefaultFS() + Home(config), nil
}

func defaultAuthority(config *hadoop.Config) (string, error) {
	rest, ok := strings.CutPrefix(config.DefaultFS(), Scheme+"://")
	if authority, _, _ := strings.Cut(rest, "/"); ok && authority != "" {
		return authority, nil
	}
	return "", fmt.Errorf("no NameNode is named, and fs.defaultFS is %q: write hdfs://HOST:PORT/path, or set %s",
		config.DefaultFS(), hadoop.ConfDirEnv)
}

// nameNodes returns how to call the NameNodes behind an authority.
func nameNodes(config *hadoop.Config, authority string) (ipc.Daemon, error) {
	addresses, source, err := nameNodeAddresses(config, authority)
	return config.Secure(config.Daemon("NameNode", clientProtocol, addresses, source), trust(config, authority)), err
}

// nameNodeAddresses returns a name service's addresses, or the one that the authority spells out, and where they come from.
func nameNodeAddresses(config *hadoop.Config, authority string) (addresses []string, source string, _ error) {
	key := "dfs.namenode.rpc-address." + authority
	for _, id := range config.List("dfs.ha.namenodes." + authority) {
		address := config.Get(key + "." + id)
		if address == "" {
			return nil, "", fmt.Errorf("%s.%s is not set in hdfs-site.xml", key, id)
		}
		addresses = append(addresses, withPort(address))
	}
	switch {
	case addresses != nil:
		key += ".*"
	case config.Get(key) != "":
		addresses = []string{withPort(config.Get(key))}
	default:
		addresses, key = []string{withPort(authority)}, "from the path or fs.defaultFS; a name service needs "+hadoop.ConfDirEnv
	}
	return addresses, key, nil
}

func withPort(address string) string {
	if _, _, err := net.SplitHostPort(address); err == nil {
		return address
	}
	return net.JoinHostPort(strings.Trim(address, "[]"), defaultPort)
}

// options are the client's side of hdfs-site.xml. Zero leaves a choice to the NameNode.
type options struct {
	blockSize    int64
	replication  int32
	umask        int32
	useHostNames bool
	// transferProtection counts only on a cluster with Kerberos.
	transferProtection sasl.Policy
}

func readOptions(config *hadoop.Config) (options, error) {
	o := options{useHostNames: config.IsTrue("dfs.client.use.datanode.hostname")}
	var err error
	if config.Login != nil {
		if o.transferProtection, err = config.Policy(protectionProperty); err != nil {
			return o, err
		}
	}
	if s := config.Get("dfs.blocksize"); s != "" {
		if o.blockSize, err = units.RAMInBytes(s); err != nil || o.blockSize <= 0 || o.blockSize%chunkSize != 0 {
			return o, fmt.Errorf("dfs.blocksize is %q; want a multiple of %d, such as 128m", s, chunkSize)
		}
	}
	if s := config.Get("dfs.replication"); s != "" {
		n, err := strconv.ParseInt(s, 10, 16)
		if err != nil || n < 1 {
			return o, fmt.Errorf("dfs.replication is %q; want a whole number of at least 1", s)
		}
		o.replication = int32(n)
	}
	o.umask, err = parseUmask(cmp.Or(config.Get("fs.permissions.umask-mode"), "022"))
	return o, err
}

var symbolicUmask = regexp.MustCompile(`^u=(r?)(w?)(x?),g=(r?)(w?)(x?),o=(r?)(w?)(x?)$`)

func parseUmask(s string) (int32, error) {
	if n, err := strconv.ParseUint(s, 8, 9); err == nil {
		return int32(n), nil
	}
	allowed := symbolicUmask.FindStringSubmatch(s)
	if allowed == nil {
		return 0, fmt.Errorf("fs.permissions.umask-mode is %q; want a form such as 022 or u=rwx,g=rx,o=", s)
	}
	var umask int32
	for _, letter := range allowed[1:] {
		umask = umask<<1 | int32(1-len(letter))
	}
	return umask, nil
}
