package cluster

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

func TestParseMaster(t *testing.T) {
	all := runtime.GOMAXPROCS(0)
	for url, want := range map[string]Master{
		"local":                     {Cores: 1},
		"local[4]":                  {Cores: 4},
		"local[*]":                  {Cores: all},
		"local[3, 2]":               {Cores: 3, MaxFailures: 2},
		"local[*,4]":                {Cores: all, MaxFailures: 4},
		"local-cluster[2, 1, 1024]": {Kind: LocalCluster, Workers: 2, Cores: 1, Memory: 1 << 30},
		"hibana://main":             {Kind: Standalone, Addresses: []string{"main:7077"}},
		"hibana://[::1]:7000/":      {Kind: Standalone, Addresses: []string{"[::1]:7000"}},
		"spark://a:1,b:2":           {Kind: Standalone, Addresses: []string{"a:1", "b:2"}},
		"yarn":                      {Kind: YARN},
		"k8s":                       {Kind: Kubernetes},
		"k8s://a:6443":              {Kind: Kubernetes, APIServer: "https://a:6443"},
		"k8s://http://a/b":          {Kind: Kubernetes, APIServer: "http://a/b"},
	} {
		if got, err := ParseMaster(url); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", url, got, err, want)
		}
	}
}

func TestParseMasterNamesTheProblem(t *testing.T) {
	for url, want := range map[string]string{
		"":                       "want local, local[N]",
		"main:7077":              "hibana://HOST:PORT",
		"local[2":                "want local",
		"local[1,2,3]":           "want local",
		"local[0]":               "cores must be",
		"local[]":                "cores must be",
		"local[99999999999]":     "cores must be",
		"local[2,0]":             "attempts must be",
		"local-cluster[2,1]":     "local-cluster[W,C,MiB]",
		"local-cluster[0,1,512]": "workers must be",
		"local-cluster[2,1,1g]":  "MiB must be",
		"hibana://":              "want HOST",
		"hibana://a,":            "want HOST",
		"hibana://a/b":           "want HOST",
		"hibana://user@a":        "want HOST",
		"hibana://::1":           "want HOST",
		"hibana://a:70777":       "the port must be",
		"mesos://a:5050":         "mesos is not supported",
		"k8s://":                 "want k8s://https://HOST",
		"k8s://ftp://a":          "want k8s://https://HOST",
		"yarn-cluster":           "--deploy-mode cluster",
	} {
		if _, err := ParseMaster(url); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %q", url, err, want)
		}
	}
}
