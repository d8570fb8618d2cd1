package cloud

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
)

// s3Credentials returns the first of Hadoop's list of providers that has credentials. chain is the AWS library's own,
// which stands for all of those that ask a profile, a container or the machine, and for any that is unknown.
// Keys in the settings, unlike those in a site file, come before the list.
func s3Credentials(ctx context.Context, all, settings s3Properties, chain aws.CredentialsProvider) (aws.CredentialsProvider, error) {
	id, secret := all.get("access.key"), all.get("secret.key")
	if (id == "") != (secret == "") {
		return nil, fmt.Errorf("give both of %[1]saccess.key and %[1]ssecret.key, or neither", s3Prefix)
	}
	keys := credentials.NewStaticCredentialsProvider(id, secret, all.get("session.token"))
	classes := strings.FieldsFunc(all.get("aws.credentials.provider"), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if id != "" && (len(classes) == 0 || cmp.Or(settings.get("access.key"), settings.get("secret.key")) != "") {
		return keys, nil
	}
	chainFailed := false
	for i, class := range classes {
		switch class[strings.LastIndexByte(class, '.')+1:] {
		case "SimpleAWSCredentialsProvider", "TemporaryAWSCredentialsProvider":
			if id != "" {
				return keys, nil
			}
		case "EnvironmentVariableCredentialsProvider":
			if env, err := config.NewEnvConfig(); err == nil && env.Credentials.HasKeys() {
				return credentials.StaticCredentialsProvider{Value: env.Credentials}, nil
			}
		case "AnonymousAWSCredentialsProvider", "AnonymousCredentialsProvider":
			return aws.AnonymousCredentials{}, nil
		default:
			if chainFailed || i == len(classes)-1 { // to fail takes it seconds
				continue
			}
			if _, err := chain.Retrieve(ctx); err == nil {
				return chain, nil
			}
			chainFailed = true
		}
	}
	return chain, nil
}
