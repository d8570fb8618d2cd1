// Package access decides who may see a web UI, and serves one.
//
// A token travels as a prefix of the path, /t/TOKEN/, which relative links keep and proxies pass on,
// or as a bearer token. Cookies would not do: every port of a host gets them, and YARN's proxy drops them.
package access

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const tokenPrefix = "/t/"

// NeedsToken is what someone without the owner's token is told.
const NeedsToken = "This needs the token. Open the address that the program printed when it started, which ends in /t/TOKEN/, or send the header Authorization: Bearer TOKEN."

type ownerKey struct{}

// IsOwner reports whether the request carried the owner's token, which logs and profiles need.
func IsOwner(r *http.Request) bool { return r.Context().Value(ownerKey{}) != nil }

type guard struct {
	next http.Handler
	// viewer opens the pages only. It is fit to hand to a cluster manager, which shows it to others.
	owner, viewer string
	exposed       bool // bound beyond loopback
	hosts         []string
}

func viewerToken(owner string) string {
	mac := hmac.New(sha256.New, []byte(owner))
	mac.Write([]byte("viewer"))
	return base32.StdEncoding.EncodeToString(mac.Sum(nil)[:15])
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-store")

	if !g.knowsHost(r.Host) {
		http.Error(w, "The web UI does not answer to this host name. To allow it, add it to hibana.ui.allowedHosts.", http.StatusForbidden)
		return
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "The web UI changes nothing.", http.StatusMethodNotAllowed)
		return
	}
	tokens, path := splitTokens(r.URL.Path)
	if path == "" {
		Redirect(w, r, url.PathEscape(tokens[len(tokens)-1])+"/")
		return
	}
	if bearer, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); ok {
		tokens = append(tokens, bearer)
	}
	ctx := r.Context()
	if holds(tokens, g.owner) {
		ctx = context.WithValue(ctx, ownerKey{}, true)
	} else if g.exposed && !holds(tokens, g.viewer) {
		header.Set("WWW-Authenticate", "Bearer")
		http.Error(w, NeedsToken, http.StatusUnauthorized)
		return
	}
	r = r.Clone(ctx)
	r.URL.Path, r.URL.RawPath = path, ""
	g.next.ServeHTTP(w, r)
}

// splitTokens takes every token off a path: behind a proxy that adds the viewer's, the owner's follows it.
// What is left is empty if the last token has no slash after it.
func splitTokens(path string) (tokens []string, rest string) {
	for strings.HasPrefix(path, tokenPrefix) {
		token, _, _ := strings.Cut(path[len(tokenPrefix):], "/")
		tokens, path = append(tokens, token), path[len(tokenPrefix)+len(token):]
	}
	if len(tokens) == 0 && path == "" {
		path = "/"
	}
	return tokens, path
}

func holds(tokens []string, want string) bool {
	return slices.ContainsFunc(tokens, func(t string) bool { return hmac.Equal([]byte(t), []byte(want)) })
}

// knowsHost keeps out pages of other sites that point their own name at this machine.
func (g *guard) knowsHost(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if addr, err := netip.ParseAddr(host); err == nil && (g.exposed || addr.IsLoopback()) {
		return true
	}
	return slices.ContainsFunc(g.hosts, func(known string) bool { return strings.EqualFold(known, strings.TrimSuffix(host, ".")) })
}

// Redirect sends the browser to a relative path. [http.Redirect] would make it absolute, and lose the prefixes.
func Redirect(w http.ResponseWriter, r *http.Request, relative string) {
	if r.URL.RawQuery != "" {
		relative += "?" + r.URL.RawQuery
	}
	w.Header().Set("Location", "./"+relative)
	w.WriteHeader(http.StatusFound)
}
