package ipc

import (
	"errors"
	"slices"
	"strings"
)

// ErrKerberos reports a secured cluster to a client that is not configured for one.
var ErrKerberos = errors.New("the Hadoop cluster requires Kerberos; set HADOOP_CONF_DIR to its configuration, which has hadoop.security.authentication=kerberos")

// AuthError is a failure to authenticate.
type AuthError struct {
	Err error
	// MayPass is set if a later attempt may succeed, as when the KDC is down.
	MayPass bool
}

func (e *AuthError) Error() string { return e.Err.Error() }
func (e *AuthError) Unwrap() error { return e.Err }

// RemoteError is an exception that a daemon threw.
type RemoteError struct {
	// Class is the exception's name without its package or outer class.
	Class string
	// Message is without the Java stack trace.
	Message string
}

// NewRemoteError takes an exception as Java prints it.
func NewRemoteError(class, message string) *RemoteError {
	message, _, _ = strings.Cut(message, "\n\tat ")
	message = strings.TrimPrefix(message, class+": ")
	return &RemoteError{class[strings.LastIndexAny(class, ".$")+1:], strings.Join(strings.Fields(message), " ")}
}

func (e *RemoteError) Error() string {
	if e.Message == "" {
		return e.Class
	}
	return e.Message
}

// IsRemote reports whether err is an exception of one of the classes.
func IsRemote(err error, classes ...string) bool {
	remote, ok := errors.AsType[*RemoteError](err)
	return ok && slices.Contains(classes, remote.Class)
}

// refusal is a failure that no other attempt or address would avoid.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }
