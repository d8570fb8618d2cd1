package cluster

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"runtime"
	"strconv"
	"strings"
)

// Kind is a way to run an application.
type Kind int

// The kinds.
const (
	// Local runs tasks in the driver's process, and has no [Manager].
	Local Kind = iota
	LocalCluster
	Standalone
	YARN
	Kubernetes
)

// DefaultPort is a standalone master's.
const DefaultPort = 7077

// Master is a parsed master URL. Fields that its kind lacks are zero.
type Master struct {
	Kind Kind
	// Cores is N of local[N], with * resolved, or C of local-cluster[W,C,MiB].
	Cores int
	// MaxFailures is F of local[N,F]: the attempts that a task gets. It is zero if not given.
	MaxFailures int
	// Workers and Memory, in bytes, are W and MiB of local-cluster[W,C,MiB].
	Workers int
	Memory  int64
	// Addresses holds the host:port of each standalone master, in the order to try them.
	Addresses []string
	// APIServer is URL of k8s://URL. It is empty for k8s alone.
	APIServer string
}

const masterForms = "local, local[N], local[*], local[N,F], local-cluster[W,C,MiB], hibana://HOST:PORT, yarn, k8s or k8s://URL"

// Bounds that no machine meets, so that a slip of the keyboard is refused rather than tried.
const (
	maxCores   = 1 << 16
	maxWorkers = 1 << 10
)

// ParseMaster reads a master URL in any of spark-submit's forms.
func ParseMaster(s string) (Master, error) {
	m, err := parseMaster(strings.TrimSpace(s))
	if err != nil {
		return Master{}, fmt.Errorf("master URL %q: %w", s, err)
	}
	return m, nil
}

func parseMaster(s string) (Master, error) {
	if scheme, hosts, ok := strings.Cut(s, "://"); ok {
		switch scheme {
		case "hibana", "spark":
			return parseStandalone(hosts)
		case "k8s":
			return parseKubernetes(hosts)
		case "mesos":
			return Master{}, fmt.Errorf("%s is not supported; use %s", scheme, masterForms)
		}
	}
	if name, rest, ok := strings.Cut(s, "["); ok && strings.HasSuffix(rest, "]") {
		fields := strings.Split(strings.TrimSuffix(rest, "]"), ",")
		switch {
		case name == "local" && len(fields) <= 2:
			return parseLocal(fields)
		case name == "local-cluster" && len(fields) == 3:
			return parseLocalCluster(fields)
		}
	}
	switch s {
	case "local":
		return Master{Kind: Local, Cores: 1}, nil
	case "yarn":
		return Master{Kind: YARN}, nil
	case "k8s":
		return Master{Kind: Kubernetes}, nil
	case "yarn-client", "yarn-cluster":
		return Master{}, fmt.Errorf("write --master yarn --deploy-mode %s", strings.TrimPrefix(s, "yarn-"))
	}
	return Master{}, errors.New("want " + masterForms)
}

func parseLocal(fields []string) (m Master, err error) {
	if strings.TrimSpace(fields[0]) == "*" {
		m.Cores = runtime.GOMAXPROCS(0)
	} else if m.Cores, err = number("cores", fields[0], 1, maxCores); err != nil {
		return m, err
	}
	if len(fields) == 2 {
		m.MaxFailures, err = number("attempts", fields[1], 1, 1<<30)
	}
	return m, err
}

func parseLocalCluster(fields []string) (Master, error) {
	workers, workersErr := number("workers", fields[0], 1, maxWorkers)
	cores, coresErr := number("cores", fields[1], 1, maxCores)
	mebibytes, memoryErr := number("MiB", fields[2], 16, 1<<30)
	m := Master{Kind: LocalCluster, Workers: workers, Cores: cores, Memory: int64(mebibytes) << 20}
	return m, errors.Join(workersErr, coresErr, memoryErr)
}

func parseStandalone(hosts string) (Master, error) {
	m := Master{Kind: Standalone}
	for host := range strings.SplitSeq(hosts, ",") {
		host = strings.TrimSuffix(strings.TrimSpace(host), "/")
		u, err := url.Parse("//" + host)
		if err != nil || u.Host != host || u.Hostname() == "" || strings.Count(host, ":") > 1 && host[0] != '[' {
			return m, fmt.Errorf("want HOST or HOST:PORT, not %q", host)
		}
		port := DefaultPort
		if u.Port() != "" {
			if port, err = number("the port", u.Port(), 1, 65535); err != nil {
				return m, err
			}
		}
		m.Addresses = append(m.Addresses, net.JoinHostPort(u.Hostname(), strconv.Itoa(port)))
	}
	return m, nil
}

// parseKubernetes takes a URL without a scheme to be HTTPS, as Spark does.
func parseKubernetes(server string) (Master, error) {
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	u, err := url.Parse(server)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" {
		return Master{}, errors.New("want k8s://https://HOST:PORT, or k8s alone for the kubeconfig's current context")
	}
	return Master{Kind: Kubernetes, APIServer: server}, nil
}

func number(what, s string, least, most int) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(s))
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%s must be a whole number from %d to %d", what, least, most)
	}
	return n, nil
}
