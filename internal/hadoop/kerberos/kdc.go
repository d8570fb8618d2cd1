package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/krberror"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// ErrUnreachable reports that no KDC has answered. Unlike a refusal, that may pass.
var ErrUnreachable = errors.New("cannot reach the Kerberos KDC")

// aesTypes are the types of session key that are asked for. The older ones, RC4 and DES, wrap
// messages in another format, and Java no longer allows them by default.
var aesTypes = []int32{
	etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96,
	etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128,
}

func grantingService(realm string) types.PrincipalName {
	return types.NewPrincipalName(nametype.KRB_NT_SRV_INST, "krbtgt/"+realm)
}

func ticketOf(reply messages.KDCRepFields) ticket {
	part := reply.DecryptedEncPart
	return ticket{reply.Ticket, part.Key, cmp.Or(part.StartTime, part.AuthTime), part.EndTime, part.RenewTill}
}

// keys reads the keytab anew each time, since its keys may be changed while a job runs.
func (l *Login) keys() (*keytab.Keytab, error) {
	owner, keys, err := readKeytab(l.source.Keytab, l.wanted())
	if err == nil {
		l.user = owner
	}
	return keys, err
}

// logIn gets a ticket-granting ticket with the keytab.
func (l *Login) logIn(p profile) (ticket, error) {
	keys, err := l.keys()
	if err != nil {
		return ticket{}, err
	}
	config, err := p.config()
	if err != nil {
		return ticket{}, err
	}
	// The KDC encrypts its reply with the first of these that it has, so the keytab's types come first.
	var held []int32
	for _, kind := range append(slices.Clone(aesTypes), etypeID.RC4_HMAC) {
		for _, entry := range keys.Entries {
			if entry.Key.KeyType == kind {
				held = append(held, kind)
			}
		}
	}
	config.LibDefaults.DefaultTktEnctypeIDs = append(held, aesTypes...)
	// Active Directory does not answer gokrb5's offer of FAST as gokrb5 expects.
	c := client.NewWithKeytab(l.user.name, l.user.realm, keys, config, client.DisablePAFXFAST(true))
	request, err := messages.NewASReqForTGT(l.user.realm, config, c.Credentials.CName())
	if err != nil {
		return ticket{}, err
	}
	reply, err := c.ASExchange(l.user.realm, request, 0)
	if err != nil {
		return ticket{}, l.explain(p, err, principal{"krbtgt/" + l.user.realm, l.user.realm})
	}
	return ticketOf(reply.KDCRepFields), nil
}

func (l *Login) renew(p profile) (ticket, error) {
	return l.request(p, l.granting, principal{"krbtgt/" + l.user.realm, l.user.realm}, true)
}

// request asks the KDC of a service's realm for a ticket.
func (l *Login) request(p profile, granting ticket, service principal, renew bool) (ticket, error) {
	config, err := p.config()
	if err != nil {
		return ticket{}, err
	}
	c := client.NewWithKeytab(l.user.name, l.user.realm, keytab.New(), config)
	defer c.Destroy()
	name := types.NewPrincipalName(nametype.KRB_NT_SRV_INST, service.name)
	_, reply, err := c.TGSREQGenerateAndExchange(name, service.realm, granting.Ticket, granting.key, renew)
	if err != nil {
		return ticket{}, l.explain(p, err, service)
	}
	return ticketOf(reply.KDCRepFields), nil
}

// explain says why the KDC granted no ticket for a service. gokrb5 keeps the KDC's error code only as text.
func (l *Login) explain(p profile, err error, service principal) error {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
	}
	switch {
	case says("no KDCs defined", "any defined KDCs"):
		return fmt.Errorf("no KDC is known for the realm %s; check the principal's realm, and /etc/krb5.conf or %s", service.realm, ConfigEnv)
	case says(krberror.NetworkingError):
		where := cmp.Or(strings.Join(p.kdcs[service.realm], ", "), "krb5.conf names none, so the DNS was asked")
		cause := strings.TrimRight(err.Error()[strings.LastIndex(err.Error(), ": ")+2:], ")") // the last of all its attempts
		return fmt.Errorf("%w of %s (%s): %s", ErrUnreachable, service.realm, where, cause)
	case says("KRB_AP_ERR_SKEW", "clock skew", "KRB_AP_ERR_TKT_NYV", "KDC_ERR_NEVER_VALID"):
		return fmt.Errorf("clock skew: this machine's clock is too far from that of the Kerberos KDC of %s; synchronize them", service.realm)
	case says("KRB_AP_ERR_TKT_EXPIRED"):
		return fmt.Errorf("the KDC says that the Kerberos ticket of %s has expired; run kinit, and check this machine for clock skew", l.user)
	case says("KDC_ERR_C_PRINCIPAL_UNKNOWN"):
		return fmt.Errorf("wrong principal: the KDC does not know %s", l.user)
	case says("KDC_ERR_S_PRINCIPAL_UNKNOWN"):
		return fmt.Errorf("wrong principal: the KDC does not know the service %s; check the realm in Hadoop's configuration and [domain_realm] in krb5.conf", service)
	case says("KDC_ERR_CLIENT_REVOKED", "KDC_ERR_NAME_EXP", "KDC_ERR_KEY_EXPIRED"):
		return fmt.Errorf("the KDC says that %s is locked, or that its account or password has expired", l.user)
	case says("KDC_ERR_ETYPE_NOSUPP"):
		return fmt.Errorf("the KDC has no AES key for %s or %s, and older types are not supported", l.user, service)
	case says("KDC_ERR_PREAUTH_FAILED", "keytab incorrect", "matching key not found"):
		return fmt.Errorf("the key of %s in %s is not the one that the KDC has; export the keytab again", l.user, l.source.Keytab)
	}
	return fmt.Errorf("getting a Kerberos ticket for %s as %s: %w", service, l.user, err)
}
