package hadoop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/user"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/kerberos"
)

// identify settles whom this process acts as. It asks no server, and a missing ticket is reported only
// when a daemon wants one: a program may read this configuration and never call Hadoop.
func (c *Config) identify() error {
	self := cmp.Or(os.Getenv(UserEnv), loginName())
	if strings.EqualFold(c.Get("hadoop.security.authentication"), "kerberos") {
		c.Login = kerberos.For(kerberos.Source{
			Principal: conf.Principal.Get(c.settings), Keytab: conf.Keytab.Get(c.settings),
			Cache: os.Getenv(kerberos.CacheEnv), Config: os.Getenv(kerberos.ConfigEnv),
		})
		self = cmp.Or(c.authenticatedName(), self)
	}
	c.User = cmp.Or(conf.ProxyUser.Get(c.settings), os.Getenv(proxyUserEnv), self)
	if c.User != self {
		c.realUser = self
	}
	if c.User == "" {
		return fmt.Errorf("this process has no user name to give Hadoop; set %s", UserEnv)
	}
	return nil
}

// authenticatedName returns the user whom the token file or the Kerberos login stands for, or "".
func (c *Config) authenticatedName() string {
	rules := c.Get("hadoop.security.auth_to_local")
	tokens, _ := GivenTokens() // a call reports a bad file
	for _, token := range tokens {
		if delegation, err := token.Delegation(); err == nil {
			return cmp.Or(os.Getenv(UserEnv), shortName(delegation.Owner, "", rules))
		}
	}
	principal, defaultRealm, _ := c.Login.Principal()
	return shortName(principal, defaultRealm, rules)
}

func loginName() string {
	current, err := user.Current()
	if err != nil {
		return ""
	}
	return current.Username[strings.LastIndexByte(current.Username, '\\')+1:] // Windows puts the domain first
}

// IsProxy reports whether this process authenticates as one user, and acts as another.
func (c *Config) IsProxy() bool { return c.realUser != "" }

// WithoutTokens returns a configuration whose connections authenticate by Kerberos alone. Only on
// those does a daemon issue or renew a token.
func (c *Config) WithoutTokens() *Config {
	without := *c
	without.ignoresTokens = true
	return &without
}

// Trust says how a daemon and its callers know each other on a cluster with Kerberos.
type Trust struct {
	// Principal is the property that names the daemon's Kerberos principal.
	Principal string
	// Token picks the delegation token for the daemon at an address, which has led to ip.
	Token func(address, ip string) TokenFilter
}

// Secure makes calls to a daemon authenticate, if the cluster has Kerberos. They use a token that this
// process was given, or else a Kerberos ticket, or else a token that [Config.KeepTokens] has kept.
func (c *Config) Secure(d ipc.Daemon, trust Trust) ipc.Daemon {
	if c.Login == nil {
		return d
	}
	d.AllowSimple = c.IsTrue("ipc.client.fallback-to-simple-auth-allowed")
	d.Credential = func(ctx context.Context, server ipc.Server) (ipc.Credential, error) {
		credential, err := c.credential(ctx, d.Name, trust, server)
		if err != nil {
			return credential, &ipc.AuthError{Err: err, MayPass: errors.Is(err, kerberos.ErrUnreachable)}
		}
		return credential, nil
	}
	return d
}

func (c *Config) credential(ctx context.Context, daemon string, trust Trust, server ipc.Server) (ipc.Credential, error) {
	var given, kept []ipc.Token
	if !c.ignoresTokens {
		var err error
		if given, err = GivenTokens(); err != nil {
			return ipc.Credential{}, err
		}
		kept = c.spareTokens()
	}
	filter := trust.Token(server.Address, server.IP)
	if token := filter.Find(given); token != nil {
		return ipc.Credential{Token: token}, nil
	}
	realm, err := c.checkPrincipal(ctx, daemon, trust.Principal, server)
	if err != nil {
		return ipc.Credential{}, err
	}
	mechanism, err := c.Login.Mechanism(ctx, server.Service, server.Host, realm, c.protection)
	if err == nil {
		return ipc.Credential{Kerberos: mechanism}, nil
	}
	if token := filter.Find(kept); token != nil {
		return ipc.Credential{Token: token}, nil
	}
	if given != nil && filter.Kind == ipc.NameNodeToken {
		err = fmt.Errorf("this process has no delegation token for the NameNode at %s; list its file system in %s (%w)",
			server.Address, conf.AccessFileSystems.Name, err)
	}
	return ipc.Credential{}, err
}

// hostWildcard stands for a daemon's own host in the principal that all daemons of a kind are configured with.
const hostWildcard = "_HOST"

// splitPrincipal takes SERVICE/HOST@REALM apart.
func splitPrincipal(principal string) (service, host, realm string) {
	name, realm, _ := strings.Cut(principal, "@")
	service, host, _ = strings.Cut(name, "/")
	return service, host, realm
}

// Principal returns the Kerberos principal that a property gives the daemon at an address, or "".
func (c *Config) Principal(property, address string) string {
	host, _, _ := net.SplitHostPort(address)
	return strings.Replace(c.Get(property), hostWildcard, strings.ToLower(host), 1)
}

// checkPrincipal compares the principal that a daemon claims with the configured one, and returns the
// latter's realm. Kerberos proves only the claim, so without this any service could pose as the daemon.
func (c *Config) checkPrincipal(ctx context.Context, daemon, property string, server ipc.Server) (realm string, _ error) {
	service, host, realm := splitPrincipal(c.Get(property))
	claimed := server.Service + "/" + server.Host
	if pattern := c.Get(property + ".pattern"); pattern != "" {
		// To Hadoop a slash is an ordinary character, and the realm is not known before the KDC is asked.
		flat := strings.NewReplacer("/", " ").Replace
		name, _, _ := strings.Cut(pattern, "@")
		if matches, _ := doublestar.Match(flat(name), flat(claimed)); !matches {
			return "", fmt.Errorf("wrong principal: the %s at %s is %s, which does not match %s.pattern, %s", daemon, server.Address, claimed, property, pattern)
		}
		return realm, nil
	}
	if service == "" || service == server.Service && (strings.EqualFold(host, server.Host) || host == hostWildcard && isOwnHost(ctx, server)) {
		return realm, nil
	}
	return "", fmt.Errorf("wrong principal: the %s at %s is %s, but %s expects %s; correct that, or set %[4]s.pattern",
		daemon, server.Address, claimed, property, c.Principal(property, server.Address))
}

// isOwnHost reports whether the host in a daemon's principal is the configured one, or a name of its address.
func isOwnHost(ctx context.Context, server ipc.Server) bool {
	isClaimed := func(name string) bool { return strings.EqualFold(strings.TrimSuffix(name, "."), server.Host) }
	if host, _, _ := net.SplitHostPort(server.Address); isClaimed(host) || isClaimed(server.IP) {
		return true
	}
	names, _ := net.DefaultResolver.LookupAddr(ctx, server.IP) // an address without names has none that fits
	return slices.ContainsFunc(names, isClaimed)
}

// TokenService returns how Hadoop names the daemon at an address in a token.
func (c *Config) TokenService(ctx context.Context, address string) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil || strings.EqualFold(c.Get("hadoop.security.token.service.use_ip"), "false") {
		return strings.ToLower(address), err
	}
	ips, err := net.DefaultResolver.LookupIP(ctx, "ip", host)
	if err != nil {
		return "", err
	}
	first := max(0, slices.IndexFunc(ips, func(ip net.IP) bool { return ip.To4() != nil })) // as Java prefers
	return net.JoinHostPort(ips[first].String(), port), nil
}
