//go:build !nocloud

package main

import _ "github.com/hibana-go/hibana/cloud" // the tag nocloud leaves out the vendors' large libraries
