// Package kerberos logs in from a ticket cache or a keytab, and authenticates to Hadoop's daemons by
// SASL's mechanism GSSAPI. gokrb5 supplies the messages, the ciphers and the exchanges with the KDC.
package kerberos

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// principal is a user or a service, such as nn/host@EXAMPLE.COM.
type principal struct{ name, realm string }

func parsePrincipal(s string) principal {
	name, realm, _ := strings.Cut(s, "@")
	return principal{name, realm}
}

func (p principal) String() string { return strings.TrimSuffix(p.name+"@"+p.realm, "@") }

// matches reports whether other has the parts that p names.
func (p principal) matches(other principal) bool {
	return principal{cmp.Or(p.name, other.name), cmp.Or(p.realm, other.realm)} == other
}

// ticket is a ticket with its session key. The zero value has expired.
type ticket struct {
	messages.Ticket
	key                    types.EncryptionKey
	start, end, renewUntil time.Time
}

// fresh reports whether the ticket will still be valid when it has reached its service.
func (t ticket) fresh() bool {
	return time.Until(t.end) > min(time.Minute, t.end.Sub(t.start)/10)
}

// Source says where credentials come from.
type Source struct {
	// Principal may be empty, or lack its realm, if the keytab or the cache settles it.
	Principal string
	// Keytab is a file. If it is empty, the ticket cache is used.
	Keytab string
	// Cache and Config are the values of [CacheEnv] and [ConfigEnv].
	Cache, Config string
}

// Login holds the tickets of one principal, and replaces them as they expire. It is safe for concurrent use.
type Login struct {
	source Source

	mu       sync.Mutex
	user     principal // fixed at the first success, so that a job never changes hands
	granting ticket    // the ticket-granting ticket
	services map[principal]ticket
	renewal  *time.Timer
}

var logins sync.Map // by Source

// For returns this process's login from a source. It does no I/O.
func For(source Source) *Login {
	l, _ := logins.LoadOrStore(source, &Login{source: source, services: map[principal]ticket{}})
	return l.(*Login)
}

// Principal returns who logs in, and the default realm. It reads files but does not ask the KDC.
func (l *Login) Principal() (name, defaultRealm string, err error) {
	p, err := readProfile(l.source.Config)
	if err != nil {
		return "", "", err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.user.name != "":
	case l.source.Keytab != "":
		_, err = l.keys()
	default:
		_, err = l.consultCache(p)
	}
	return l.user.String(), p.defaults["default_realm"], err
}

// Export returns a keytab with this principal's keys alone, and a krb5.conf, with which another machine can log in.
func (l *Login) Export() (keytab, config []byte, err error) {
	p, err := readProfile(l.source.Config)
	if err != nil {
		return nil, nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	keys, err := l.keys()
	if err != nil {
		return nil, nil, err
	}
	keytab, err = keys.Marshal()
	return keytab, []byte(p.String()), err
}

// wanted returns what is known of the principal.
func (l *Login) wanted() principal { return cmp.Or(l.user, parsePrincipal(l.source.Principal)) }

// consultCache takes the cache's ticket if it lasts longer than the one in hand, and returns the cache's file.
func (l *Login) consultCache(p profile) (string, error) {
	file, err := cacheFile(l.source.Cache, p)
	if err != nil {
		return "", err
	}
	owner, t, err := readCache(file)
	if err != nil {
		return file, err
	}
	if !l.wanted().matches(owner) {
		return file, fmt.Errorf("wrong principal: the Kerberos ticket in %s is for %s, not %s; run kinit %[3]s, or give --keytab", file, owner, l.wanted())
	}
	l.user = owner
	if t.end.After(l.granting.end) {
		l.granting = t
	}
	return file, nil
}

// grantingTicket returns a ticket-granting ticket that has not expired.
func (l *Login) grantingTicket(p profile) (_ ticket, err error) {
	if l.source.Keytab != "" {
		if !l.granting.fresh() {
			l.granting, err = l.logIn(p)
		}
		return l.granting, err
	}
	file, err := l.consultCache(p)
	if time.Now().Before(l.granting.end) {
		l.planRenewal(p)
		return l.granting, nil
	}
	return ticket{}, cmp.Or(err, fmt.Errorf("the Kerberos ticket of %s in %s expired at %s; run kinit, or give --principal and --keytab",
		l.user, file, l.granting.end.Format(time.RFC3339)))
}

// planRenewal renews a ticket from the cache halfway through the time that it has left, for as long
// as the KDC allows. That cannot wait until the ticket is needed, since an expired one is not renewed.
func (l *Login) planRenewal(p profile) {
	left := time.Until(l.granting.end)
	if l.renewal != nil || left < time.Second || !l.granting.renewUntil.After(l.granting.end) {
		return
	}
	l.renewal = time.AfterFunc(left/2, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		// A failure is tried again. If it lasts, the next user of the ticket is told that it has expired.
		if renewed, err := l.renew(p); err == nil {
			l.granting = renewed
		}
		l.renewal = nil
		l.planRenewal(p)
	})
}

// serviceTicket returns a ticket for service/host. realm is for a host that krb5.conf does not place in one.
func (l *Login) serviceTicket(service, host, realm string) (user principal, t ticket, err error) {
	p, err := readProfile(l.source.Config)
	if err != nil {
		return user, t, err
	}
	config, err := p.config()
	if err != nil {
		return user, t, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	asked := principal{service + "/" + host, cmp.Or(config.ResolveRealm(host), realm, config.LibDefaults.DefaultRealm)}
	if t := l.services[asked]; t.fresh() {
		return l.user, t, nil
	}
	if t, err = l.grantingTicket(p); err != nil {
		return user, t, err
	}
	server := principal{asked.name, cmp.Or(asked.realm, l.user.realm)}
	if server.realm != l.user.realm { // the user's realm vouches for them to the service's
		if t, err = l.request(p, t, principal{"krbtgt/" + server.realm, l.user.realm}, false); err != nil {
			return user, t, err
		}
	}
	if t, err = l.request(p, t, server, false); err == nil {
		l.services[asked] = t
	}
	return l.user, t, err
}

// interruptibly returns early if ctx ends. gokrb5 takes no context, and gives each KDC a few seconds.
func interruptibly(ctx context.Context, f func() error) error {
	done := make(chan error, 1)
	go func() { done <- f() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
