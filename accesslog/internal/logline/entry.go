// Package logline reads one line of an access log, in any of the formats that package accesslog knows.
//
// A line is recognized by its own shape and never by the lines around it, so the result does not
// depend on where a file is cut into splits. The one exception is the W3C format, which needs a [Header].
package logline

import "time"

// Entry is one request. A string is empty if the log does not have it.
type Entry struct {
	Client string
	// Forwarded is the first address in X-Forwarded-For.
	Forwarded string
	// Timestamp is the time as logged. TimeLayout is set if the log's format says how to read it.
	Timestamp, TimeLayout     string
	Method, Endpoint          string
	Referrer, UserAgent, Host string
	Status                    int
	Size                      int64
	Duration                  time.Duration
	// Timed says that Duration was logged, and Sizeless that the format has no field for Size.
	Timed, Sizeless bool
	Format          Format
	// Wrapper is the outermost one, if there are several.
	Wrapper Wrapper
}

// Format is the way in which a server wrote a line.
type Format uint8

// The formats.
const (
	Common Format = iota
	Combined
	IngressNginx
	Traefik
	JSON
	Caddy
	TraefikJSON
	EnvoyJSON
	CloudFrontJSON
	ALB
	S3
	CloudFront
	W3C
	HAProxy
	Envoy
	Istio
	Custom
)

func (f Format) String() string {
	return [...]string{
		Common: "common", Combined: "combined", IngressNginx: "ingress-nginx", Traefik: "traefik",
		JSON: "json", Caddy: "caddy", TraefikJSON: "traefik-json", EnvoyJSON: "envoy-json", CloudFrontJSON: "cloudfront-json",
		ALB: "alb", S3: "s3", CloudFront: "cloudfront", W3C: "w3c",
		HAProxy: "haproxy", Envoy: "envoy", Istio: "istio", Custom: "custom",
	}[f]
}

// Wrapper is a program that collected a line and added text of its own.
type Wrapper uint8

// The wrappers.
const (
	Unwrapped Wrapper = iota
	Docker
	Containerd
	Syslog
	// Viewer is kubectl, docker or docker compose, which label the lines that they show. It has no
	// name, as they cannot be told apart.
	Viewer
)

func (w Wrapper) String() string {
	return [...]string{Docker: "docker", Containerd: "containerd", Syslog: "syslog", Viewer: ""}[w]
}

// A Fault is why a line is not a request.
type Fault uint8

// The faults. A Blank line is empty or a W3C directive; the others are malformed.
const (
	NoFault Fault = iota
	Blank
	NoTime
	NoClient
	UnclosedRequest
	BadStatus
	BadSize
	TwoRecords
	BadJSON
	NoRequestInJSON
	WrongColumns
	OtherFormat
)

func (f Fault) String() string {
	return [...]string{
		Blank:           "blank",
		NoTime:          `no [time] followed by a "request"`,
		NoClient:        "no client, ident and user before the time",
		UnclosedRequest: "the request is cut short",
		BadStatus:       "no three-digit status after the request",
		BadSize:         "the size is neither - nor a number below 2^63",
		TwoRecords:      "a second record starts inside the first",
		BadJSON:         "not one whole JSON object",
		NoRequestInJSON: "no known JSON keys for a request and its status",
		WrongColumns:    "the values do not fit the #Fields line",
		OtherFormat:     "not in the format that was given",
	}[f]
}
