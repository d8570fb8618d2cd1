//go:build cloud

package cloud

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/streaming"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"gocloud.dev/blob/azureblob"

	"github.com/hibana-go/hibana/internal/storage"
	"github.com/hibana-go/hibana/rdd"
)

func TestAppendBlobMayGrow(t *testing.T) {
	s, ctx := startStore(t, "azblob"), t.Context()
	log := azurite.NewAppendBlobClient(s.key("today"))
	must(log.Create(ctx, nil))
	add := func(line string) { must(log.AppendBlock(ctx, streaming.NopCloser(strings.NewReader(line)), nil)) }
	add("one\n")
	listed := must(s.stores.List(ctx, s.dir.String(), false))[0]
	add("two\n")
	opened := must(s.stores.OpenInput(ctx, listed, 0))
	defer opened.Close()
	add("three\n")
	same(t, string(must(io.ReadAll(opened))), "one\n")
}

func TestNamesThatTheFirstReleaseRewrote(t *testing.T) {
	s, ctx := startStore(t, "azblob"), t.Context()
	firstRelease := must(azureblob.OpenBucket(ctx, azurite, nil)) // it wrote through this driver
	for _, name := range []string{"h=09/part-00000", "h=10%3A00/part-00000", "h=11%3A00/part-00000", `h=a#?"\__0x41__/part-00000`} {
		succeeds(t, firstRelease.WriteAll(ctx, s.key("50%/"+name), []byte(name[:4]), nil))
	}
	same(t, s.objects("50__0x25__")["h=10__0x25__3A00/part-00000"], "h=10")
	s.put("50%/h=10%3A00/part-00001-spark", "Spark's")
	same(t, s.lines("50%", rdd.Recursive()), []string{"h=09", "h=10", "Spark's", "h=11", "h=a#"})
	same(t, s.lines("50%/h=11%3A00/part-00000"), []string{"h=11"})
	same(t, s.lines("50%/h=11%*"), []string{"h=11"})
	same(t, s.lines("50__0x25__", rdd.Recursive()), []string{"h=09", "h=10", "h=11", "h=a#"}) // as Azure's portal shows it

	want := s.objects("50__0x25__")
	maps.DeleteFunc(want, func(name, _ string) bool { return strings.HasPrefix(name, "h=10") })
	byValue := rdd.SplitBy(func(s string) string { return s })
	succeeds(t, s.open().Parallelize([]string{"h=10:00"}, rdd.Partitions(1)).SaveAsTextFile(ctx, s.url("50%"), byValue, rdd.OverwriteSplits()))
	same(t, s.objects("50%"), map[string]string{"_SUCCESS": "", "h=10%3A00/part-00000": "h=10:00\n"})
	same(t, s.objects("50__0x25__"), want)

	s.put("50%/h=09/part-00000", "a rival")
	failsWith(t, errorOf(s.open().TextFile(s.url("50%/h=09")).Count(ctx)), "50__0x25__/h=09/part-00000", "both")
	succeeds(t, s.open().Range(0, 1).SaveAsTextFile(ctx, s.url("50%"), rdd.Overwrite()))
	same(t, s.objects("50__0x25__"), map[string]string{})

	s.put("mixed__0x25__/h=10%3A00/part-0", "x")
	failsWith(t, errorOf(s.open().TextFile(s.url("mixed%"), rdd.Recursive()).Count(ctx)), "mixed__0x25__/h=10%3A00")
}

func TestAFolderOfAHierarchyIsRemovedWhole(t *testing.T) {
	s, ctx := startStore(t, "abfss"), t.Context()
	for _, name := range []string{"top/a/b/c/file", "top/a/empty/file", "top/file"} {
		succeeds(t, s.write(ctx, s.dir.Join(name).Name, nil))
	}
	succeeds(t, s.Remove(ctx, s.dir.Join("top/a/empty/file").Name))
	same(t, must(s.Stat(ctx, s.dir.Join("top/a/empty").Name)).Kind, storage.Folder)
	same(t, len(must(s.stores.List(ctx, s.url("top"), true))), 2)
	succeeds(t, s.Remove(ctx, s.dir.Join("top").Name))
	same(t, errors.Is(errorOf(s.Stat(ctx, s.dir.Join("top").Name)), fs.ErrNotExist), true)
}

func TestHadoopsAzurePathsAndCredentials(t *testing.T) {
	const blobHost, dfsHost = azureAccountName + ".blob.core.windows.net", azureAccountName + ".dfs.core.windows.net"
	s := startStore(t, "azblob")
	s.put("object", "line")
	reads := func(root string, settings ...string) error {
		return errorOf(s.open(settings...).TextFile(root + "/" + s.key("object")).Count(t.Context()))
	}
	succeeds(t, reads("wasbs://data@"+blobHost))
	failsWith(t, reads("abfss://data"), "abfss://container@account.dfs.core.windows.net")
	failsWith(t, reads("abfss://data@account.dfs.invalid"), "dfs.invalid")

	t.Setenv("AZURE_STORAGE_ACCOUNT", "another") // so its key is not for these paths
	token := must(url.Parse(must(azurite.GetSASURL(sas.ContainerPermissions{Read: true, List: true}, time.Now().Add(time.Hour), nil)))).RawQuery
	succeeds(t, reads("abfs://data@"+dfsHost, "spark.hadoop.fs.azure.account.key."+dfsHost+"="+azureKey))
	succeeds(t, reads("wasb://data@"+blobHost, "spark.hadoop.fs.azure.sas.data."+blobHost+"=?"+token))
	succeeds(t, reads("abfss://data@"+dfsHost, "spark.hadoop.fs.azure.sas.fixed.token="+token))
	same(t, errors.Is(reads("abfss://data@"+dfsHost, "spark.hadoop.fs.azure.account.key=d3Jvbmc="), fs.ErrPermission), true)
	failsWith(t, reads("abfss://data@"+dfsHost, "spark.hadoop.fs.azure.account.auth.type=OAuth",
		"spark.hadoop.fs.azure.account.oauth2.client.id=id", "spark.hadoop.fs.azure.account.oauth2.client.secret=secret"), "client.endpoint")
	useCoreSite(t, "fs.azure.account.key."+blobHost+"="+azureKey)
	succeeds(t, reads("wasbs://data@"+blobHost))
}
