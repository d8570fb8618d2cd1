//go:build hadoop

package yarnrpc

import (
	"testing"

	"github.com/hibana-go/hibana/internal/hadoop/hadooptest"
)

func TestMessagesMatchHadoop(t *testing.T) { hadooptest.CheckMessages(t, "messages.go") }
