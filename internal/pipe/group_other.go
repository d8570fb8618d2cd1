//go:build !unix

package pipe

import "os/exec"

func killAsGroup(*exec.Cmd) {}
