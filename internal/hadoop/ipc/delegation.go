package ipc

import (
	"context"
	"fmt"
	"time"

	"github.com/hibana-go/hibana/internal/hadoop/pb"
)

// Kinds of token.
const (
	// NameNodeToken and ResourceManagerToken are delegation tokens: they stand in for their owner's Kerberos ticket.
	NameNodeToken        = "HDFS_DELEGATION_TOKEN"
	ResourceManagerToken = "RM_DELEGATION_TOKEN"
	// AppMasterToken lets an ApplicationMaster ask for containers.
	AppMasterToken = "YARN_AM_RM_TOKEN"
)

// NewToken asks a NameNode or ResourceManager for a delegation token, which only renewer can renew.
// The client must authenticate by Kerberos. A daemon without Kerberos issues none, and the result is then nil.
func (c *Client) NewToken(ctx context.Context, renewer, service string) (*Token, error) {
	var reply getDelegationTokenResponse
	err := c.Call(ctx, "getDelegationToken", getDelegationTokenRequest{renewer}, &reply)
	if reply.Token != nil {
		reply.Token.Service = service // the caller knows best how the daemon is named
	}
	return reply.Token, err
}

// RenewToken extends the life of a delegation token, and returns its new end.
func (c *Client) RenewToken(ctx context.Context, token Token) (time.Time, error) {
	var reply renewDelegationTokenResponse
	err := c.Call(ctx, "renewDelegationToken", renewDelegationTokenRequest{token}, &reply)
	return time.UnixMilli(reply.NewExpiryTime), err
}

// Delegation is what a delegation token says of itself.
type Delegation struct {
	Owner, Renewer string
	// No renewal lets the token last beyond Limit.
	Issued, Limit time.Time
}

// Delegation decodes the identifier of a delegation token.
func (t Token) Delegation() (Delegation, error) {
	var id yarnDelegationTokenIdentifier
	switch t.Kind {
	case NameNodeToken:
		r := writableReader{rest: t.Identifier}
		r.take(1) // the version
		id.Owner, id.Renewer = string(r.bytes()), string(r.bytes())
		r.bytes() // the real user
		id.IssueDate, id.MaxDate = r.number(), r.number()
		if r.damaged {
			return Delegation{}, fmt.Errorf("the token for %s is damaged", t.Service)
		}
	case ResourceManagerToken:
		if err := pb.Unmarshal(t.Identifier, &id); err != nil {
			return Delegation{}, fmt.Errorf("the token for %s is damaged: %w", t.Service, err)
		}
	default:
		return Delegation{}, fmt.Errorf("a %s is not a delegation token", t.Kind)
	}
	return Delegation{id.Owner, id.Renewer, time.UnixMilli(id.IssueDate), time.UnixMilli(id.MaxDate)}, nil
}
