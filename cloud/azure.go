package cloud

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"gocloud.dev/blob/azureblob"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/storage/azure"
	"github.com/hibana-go/hibana/internal/storage/bucket"
	"github.com/hibana-go/hibana/internal/task"
)

// azureAccount is where a storage account is, and how to sign in to it.
type azureAccount struct {
	azureblob.ServiceURLOptions
	// With none of these and no SASToken, Azure's default chain is used.
	key, connection string
	oauth           azcore.TokenCredential
}

func accountFromEnv() azureAccount {
	a := azureAccount{
		ServiceURLOptions: *azureblob.NewDefaultServiceURLOptions(),
		connection:        cmp.Or(os.Getenv("AZURE_STORAGE_CONNECTION_STRING"), os.Getenv("AZURE_STORAGEBLOB_CONNECTIONSTRING")),
	}
	if os.Getenv("AZURE_STORAGE_ACCOUNT") != "" {
		a.key = os.Getenv("AZURE_STORAGE_KEY")
	}
	return a
}

func openAzure(_ context.Context, _ conf.Values, name string) (*bucket.FS, error) {
	return accountFromEnv().open(name)
}

// hadoopAuthority matches container@account.dfs.core.windows.net, and the same with blob or in another of Azure's clouds.
var hadoopAuthority = regexp.MustCompile(`^([^@]+)@(([^.@]+)\.(?:dfs|blob)\.(.+))$`)

// openHadoopAzure reaches the container through the blob API, which an account with a hierarchical namespace serves too.
func openHadoopAzure(_ context.Context, settings conf.Values, authority string) (*bucket.FS, error) {
	parts := hadoopAuthority.FindStringSubmatch(strings.ToLower(authority))
	if parts == nil || !azureblob.AllowedStorageDomains["blob."+parts[4]] { // credentials must go to no other host
		return nil, task.Permanent(fmt.Errorf("%q is not a container of Azure's; write abfss://container@account.dfs.core.windows.net/path", authority))
	}
	name, host, accountName, domain := parts[1], parts[2], parts[3], "blob."+parts[4]
	fromEnv := accountFromEnv()
	place := azureblob.ServiceURLOptions{AccountName: accountName, StorageDomain: domain}
	if fromEnv.IsLocalEmulator {
		place.IsLocalEmulator, place.StorageDomain, place.Protocol = true, fromEnv.StorageDomain, fromEnv.Protocol
	}
	a := azureAccount{ServiceURLOptions: place}
	if found, err := a.takeCredentials(readProperties(settings), name, host); err != nil {
		return nil, task.Permanent(err)
	} else if !found && fromEnv.AccountName == accountName {
		a.key, a.SASToken, a.connection = fromEnv.key, fromEnv.SASToken, fromEnv.connection
	}
	return a.open(name)
}

// takeCredentials reports whether Hadoop's properties have credentials for a container.
func (a *azureAccount) takeCredentials(p properties, container, host string) (found bool, err error) {
	get := func(name string) string { return p.first(azurePrefix+name+"."+host, azurePrefix+name) }
	token := cmp.Or(p[azurePrefix+"sas."+container+"."+host], p[azurePrefix+"sas.fixed.token."+container+"."+host], get("sas.fixed.token"))
	switch kind, secret := get("account.auth.type"), get("account.oauth2.client.secret"); {
	case kind == "OAuth" && secret != "":
		endpoint, err := url.Parse(get("account.oauth2.client.endpoint"))
		if err != nil || endpoint.Host == "" {
			return false, fmt.Errorf("%saccount.oauth2.client.endpoint must be like https://login.microsoftonline.com/TENANT/oauth2/token", azurePrefix)
		}
		tenant, _, _ := strings.Cut(strings.TrimPrefix(endpoint.Path, "/"), "/")
		options := &azidentity.ClientSecretCredentialOptions{}
		options.Cloud.ActiveDirectoryAuthorityHost = endpoint.Scheme + "://" + endpoint.Host + "/"
		a.oauth, err = azidentity.NewClientSecretCredential(tenant, get("account.oauth2.client.id"), secret, options)
		return true, err
	case kind == "OAuth": // the default chain has managed and workload identities
		return true, nil
	case token != "" && (kind == "SAS" || get("account.key") == ""):
		a.SASToken = strings.TrimPrefix(token, "?")
		return true, nil
	}
	a.key = get("account.key")
	return a.key != "", nil
}

func (a azureAccount) open(name string) (*bucket.FS, error) {
	client, err := a.client(name)
	if err != nil {
		return nil, task.Permanent(err)
	}
	return azure.Open(client), nil
}

func (a azureAccount) client(name string) (*container.Client, error) {
	service, err := azureblob.NewServiceURL(&a.ServiceURLOptions)
	if err != nil {
		return nil, err
	}
	address, err := url.JoinPath(string(service), name)
	if err != nil {
		return nil, err
	}
	options := &container.ClientOptions{}
	options.Retry = policy.RetryOptions{MaxRetries: maxAttempts - 1, RetryDelay: firstPause / 2, MaxRetryDelay: maxPause, StatusCodes: transientStatuses}
	switch {
	case a.key != "":
		credential, err := container.NewSharedKeyCredential(a.AccountName, a.key)
		if err != nil {
			return nil, err
		}
		return container.NewClientWithSharedKeyCredential(address, credential, options)
	case a.SASToken != "": // it is part of the address
		return container.NewClientWithNoCredential(address, options)
	case a.connection != "":
		return container.NewClientFromConnectionString(a.connection, name, options)
	case a.oauth == nil:
		if a.oauth, err = azidentity.NewDefaultAzureCredential(nil); err != nil {
			return nil, err
		}
	}
	return container.NewClient(address, a.oauth, options)
}
