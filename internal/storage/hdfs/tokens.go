package hdfs

import (
	"context"
	"net"
	"slices"
	"strings"

	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/ipc"
)

// servicePrefix starts the name that a token gives to a name service with several NameNodes.
const servicePrefix = "ha-hdfs:"

// trust accepts a token under any name that Hadoop may have given it: that of the NameNode's
// name service, its host or its IP address.
func trust(config *hadoop.Config, authority string) hadoop.Trust {
	return hadoop.Trust{Principal: "dfs.namenode.kerberos.principal", Token: func(address, ip string) hadoop.TokenFilter {
		_, port, _ := net.SplitHostPort(address)
		names := []string{servicePrefix + authority, strings.ToLower(address), net.JoinHostPort(ip, port)}
		for _, service := range config.List("dfs.nameservices") {
			if addresses, _, _ := nameNodeAddresses(config, service); slices.Contains(addresses, address) {
				names = append(names, servicePrefix+service)
			}
		}
		return hadoop.TokenFilter{Kind: ipc.NameNodeToken, Services: names}
	}}
}

// NewIssuer returns the source of delegation tokens for the name service or NameNode that authority
// names, or for fs.defaultFS if it is empty.
func NewIssuer(ctx context.Context, config *hadoop.Config, authority string) (_ hadoop.Issuer, err error) {
	if authority == "" {
		if authority, err = defaultAuthority(config); err != nil {
			return hadoop.Issuer{}, err
		}
	}
	daemon, err := nameNodes(config.WithoutTokens(), authority)
	if err != nil {
		return hadoop.Issuer{}, err
	}
	service := servicePrefix + authority
	if len(config.List("dfs.ha.namenodes."+authority)) == 0 {
		service, err = config.TokenService(ctx, daemon.Addresses[0])
	}
	return hadoop.Issuer{Daemon: daemon, Kind: ipc.NameNodeToken, Service: service}, err
}
