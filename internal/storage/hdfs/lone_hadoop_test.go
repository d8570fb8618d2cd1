//go:build hadoop

package hdfs

import (
	"bytes"
	"path/filepath"
	"testing"

	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/hadooptest"
	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/kerberos"
	"github.com/hibana-go/hibana/internal/hadoop/sasl"
)

func TestCallsWaitForALoneNameNodeToLeaveSafeMode(t *testing.T) {
	f, dir := must(tryConnect(t, configured(), hadooptest.LoneNameNode(t))), hadooptest.Folder(t)
	write(t, f, dir+"/before", noise(100))
	hadooptest.Control(t, "restart-lone-namenode")
	check(t, f.Mkdir(t.Context(), dir+"/after"))

	// An administrator's safe mode may last for hours, so it is reported at once.
	hadooptest.Control(t, "lone-safe-mode", "ENTER")
	defer hadooptest.Control(t, "lone-safe-mode", "LEAVE")
	if err := f.Mkdir(t.Context(), dir+"/refused"); !ipc.IsRemote(err, "SafeModeException") {
		t.Errorf("got %v", err)
	}
}

func TestEncryptedTransfer(t *testing.T) { wantEncryptedTransfer(t) }

// wantEncryptedTransfer uses a DataNode with dfs.encrypt.data.transfer, and without AES.
func wantEncryptedTransfer(t *testing.T) {
	f, name, data := must(tryConnect(t, configured(), hadooptest.LoneNameNode(t))), hadooptest.Folder(t), noise(300_000)
	w := must(f.create(t.Context(), name, false)).(*writer)
	must(w.Write(data))
	if _, wrapped := w.pipeline.conn.out.(*sasl.Stream); !wrapped {
		t.Errorf("the data goes through a %T", w.pipeline.conn.out)
	}
	check(t, w.Close())
	f.transferKey.key.KeyID += 1000 // as if the NameNode had changed its keys
	if got, err := read(t, f, name); err != nil || !bytes.Equal(got, data) {
		t.Errorf("read %d bytes, %v", len(got), err)
	}
}

func TestTransferProtectionIsIgnoredOnAnOpenCluster(t *testing.T) {
	f, name := connect(t, protectionProperty+"=privacy")
	write(t, f, name, noise(100))
	must(read(t, f, name))
}

func TestSecureClientCallsAnOpenClusterOnlyIfAllowed(t *testing.T) {
	name := hadooptest.Folder(t)
	t.Setenv(kerberos.CacheEnv, filepath.Join(t.TempDir(), "absent"))
	t.Setenv(kerberos.ConfigEnv, filepath.Join(t.TempDir(), "absent"))
	secure := []string{hadoop.SettingPrefix + "hadoop.security.authentication=kerberos", hadoop.SettingPrefix + protectionProperty + "=privacy"}
	_, err := tryConnect(t, configured(secure...), "")
	wantError(t, err, "does not use Kerberos.*ipc.client.fallback-to-simple-auth-allowed")
	f := must(tryConnect(t, configured(append(secure, hadoop.SettingPrefix+"ipc.client.fallback-to-simple-auth-allowed=true")...), ""))
	write(t, f, name, noise(100))
	must(read(t, f, name))
}
