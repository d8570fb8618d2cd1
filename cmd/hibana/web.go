package main

import (
	"maps"
	"net/http"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/ui/access"
)

// webOptions are the flags of a command that serves pages.
type webOptions struct {
	host  string
	port  uint16
	given settingsFlag
	// settings is set by check.
	settings conf.Values
}

func (o *webOptions) addFlags(flags *pflag.FlagSet, prefix string, port uint16) {
	flags.StringVar(&o.host, prefix+"host", "", "the `ADDRESS` to serve the pages on; beyond loopback they need the token (default 127.0.0.1)")
	flags.Uint16Var(&o.port, prefix+"port", port, "the pages' `PORT`, or the next free one; 0 takes any")
	o.given = settingsFlag{}
	flags.VarP(o.given, "conf", "c", "a setting as `NAME=VALUE`, such as hibana.ui.token or hibana.ui.allowedHosts")
}

// check lays the flags over the environment's settings.
func (o *webOptions) check() error {
	given, err := conf.FromEnv()
	if err != nil {
		return err
	}
	given[conf.UIPort.Name] = strconv.Itoa(int(o.port))
	maps.Copy(given, o.given)
	if o.host != "" {
		given[conf.UIHost.Name] = o.host
	}
	o.settings, err = conf.Parse(given)
	return err
}

func (o *webOptions) serve(pages http.Handler) (*access.Server, error) {
	return access.Serve(access.OptionsFrom(o.settings), pages)
}
