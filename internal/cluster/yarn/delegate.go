package yarn

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/yarnrpc"
	"github.com/hibana-go/hibana/internal/storage/hdfs"
)

// delegator obtains an application's delegation tokens, on a cluster with Kerberos.
//
// The first tokens go with the submission, and the ResourceManager renews them up to their limit, which is a
// week by default. Before that limit, a process that can still log in replaces them: the driver in client
// mode, and the ApplicationMaster in cluster mode.
type delegator struct {
	config  *hadoop.Config
	issuers []issuer
	log     *slog.Logger
}

type issuer struct {
	hadoop.Issuer
	// unrenewed is set for a file system that the ResourceManager cannot reach.
	unrenewed bool
}

// newDelegator finds the daemons that containers will call: the ResourceManager, and the NameNodes of the
// staging folder, of fs.defaultFS and of the file systems that the settings list.
func newDelegator(ctx context.Context, config *hadoop.Config, settings conf.Values, stagingURL string, log *slog.Logger) (*delegator, error) {
	rm, err := yarnrpc.NewIssuer(ctx, config)
	if err != nil {
		return nil, err
	}
	d := &delegator{config, []issuer{{Issuer: rm}}, log}
	urls := append([]string{stagingURL}, conf.AccessFileSystems.Get(settings)...)
	if strings.HasPrefix(config.DefaultFS(), hdfs.Scheme+"://") {
		urls = append(urls, config.DefaultFS())
	}
	for _, url := range urls {
		authority, _, onHDFS := splitURL(url)
		if !onHDFS { // Spark lists object stores here too, which have their own credentials
			continue
		}
		nameNode, err := hdfs.NewIssuer(ctx, config, authority)
		if err != nil {
			return nil, fmt.Errorf("getting a delegation token for %s: %w", url, err)
		}
		if !slices.ContainsFunc(d.issuers, func(i issuer) bool { return i.Service == nameNode.Service }) {
			d.issuers = append(d.issuers, issuer{nameNode, isListed(authority, conf.UnrenewedFileSystems.Get(settings))})
		}
	}
	return d, nil
}

// isListed compares hosts without their ports, as Spark does.
func isListed(authority string, urls []string) bool {
	host, _, _ := strings.Cut(authority, ":")
	return slices.ContainsFunc(urls, func(url string) bool {
		listed, _, _ := splitURL(url)
		return strings.HasPrefix(listed+":", host+":")
	})
}

// first returns the tokens for a submission, and whether some of them were given to this process and are not new.
func (d *delegator) first(ctx context.Context) (tokens []ipc.Token, borrowed bool, err error) {
	given, err := hadoop.GivenTokens()
	if err != nil {
		return nil, false, err
	}
	renewer := d.config.Principal(yarnrpc.PrincipalProperty, d.issuers[0].Daemon.Addresses[0])
	if renewer == "" {
		return nil, false, fmt.Errorf("%s is not set in yarn-site.xml; it names who renews the application's delegation tokens", yarnrpc.PrincipalProperty)
	}
	for _, from := range d.issuers {
		filter := hadoop.TokenFilter{Kind: from.Kind}
		if from.Kind == ipc.NameNodeToken {
			filter.Services = []string{from.Service}
		}
		if token := filter.Find(given); token != nil {
			tokens, borrowed = append(tokens, *token), true
			continue
		}
		client := ipc.NewClient(from.Daemon)
		token, err := client.NewToken(ctx, from.renewer(renewer), from.Service)
		client.Close()
		if err != nil {
			return nil, false, from.failure(err)
		}
		if token != nil {
			tokens = append(tokens, *token)
		}
	}
	return tokens, borrowed, nil
}

// renewer returns nobody for a token that the ResourceManager must leave alone.
func (i issuer) renewer(resourceManager string) string {
	if i.unrenewed {
		return ""
	}
	return resourceManager
}

func (i issuer) failure(err error) error {
	return fmt.Errorf("getting a delegation token from the %s (%s): %w", i.Daemon.Name, i.Service, err)
}

// next returns new tokens, and when the first of them expires. Nobody will renew them later, but
// renewing each once is the only way to learn that time.
func (d *delegator) next(ctx context.Context) (tokens []ipc.Token, expiry time.Time, err error) {
	self := d.config.User
	if !d.config.IsProxy() {
		if self, _, err = d.config.Login.Principal(); err != nil {
			return nil, expiry, err
		}
	}
	for _, from := range d.issuers {
		client := ipc.NewClient(from.Daemon)
		defer client.Close()
		token, err := client.NewToken(ctx, self, from.Service)
		if err != nil {
			return nil, expiry, from.failure(err)
		}
		if token == nil {
			continue
		}
		end, err := client.RenewToken(ctx, *token)
		if err != nil {
			return nil, expiry, from.failure(err)
		}
		if tokens == nil || end.Before(expiry) {
			expiry = end
		}
		tokens = append(tokens, *token)
	}
	return tokens, expiry, nil
}

// firstReplacement returns when three quarters of the shortest life among a submission's tokens have passed.
// It is the zero time if one has no renewer, since nothing then says how long that one lasts.
func firstReplacement(tokens []ipc.Token) time.Time {
	var times []time.Time
	for _, token := range tokens {
		if d, err := token.Delegation(); err == nil && d.Renewer == "" {
			return time.Time{}
		} else if err == nil {
			times = append(times, d.Limit.Add(-d.Limit.Sub(d.Issued)/4))
		}
	}
	if times == nil {
		return time.Time{}
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// keepReplacing passes new tokens to publish well before the old ones expire, until ctx ends.
func (d *delegator) keepReplacing(ctx context.Context, first []ipc.Token, publish func([]ipc.Token) error) {
	retry := time.Second
	for wait := time.Until(firstReplacement(first)); ipc.Sleep(ctx, wait) == nil; {
		tokens, expiry, err := d.next(ctx)
		if err = cmp.Or(err, ctx.Err()); err == nil {
			err = publish(tokens)
		}
		if err == nil {
			wait, retry = max(time.Until(expiry)/2, time.Second), time.Second
		} else if ctx.Err() == nil {
			d.log.Warn("could not replace the delegation tokens; trying again", "in", retry, "error", err)
			wait, retry = retry, min(2*retry, 10*time.Minute)
		}
	}
}
