package main

import (
	"errors"
	"strings"
)

// settingsFlag gathers repeated "--conf name=value" flags. Unlike pflag's own map, it leaves commas alone.
type settingsFlag map[string]string

func (settingsFlag) String() string { return "" }
func (settingsFlag) Type() string   { return "name=value" }

func (s settingsFlag) Set(pair string) error {
	name, value, ok := strings.Cut(pair, "=")
	if !ok {
		return errors.New("want name=value")
	}
	s[name] = value
	return nil
}
