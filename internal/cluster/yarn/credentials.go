package yarn

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"github.com/hibana-go/hibana/internal/conf"
	"github.com/hibana-go/hibana/internal/hadoop"
	"github.com/hibana-go/hibana/internal/hadoop/ipc"
	"github.com/hibana-go/hibana/internal/hadoop/kerberos"
)

// credentials are what an application is submitted with. They are empty on a cluster without Kerberos.
type credentials struct {
	tokens []ipc.Token
	// keepTokens asks YARN not to cancel the tokens when the application ends.
	keepTokens bool
	// files are for the ApplicationMaster alone, by their staged names.
	files map[string][]byte
	// delegator is set if this process is the one to replace the tokens.
	delegator *delegator
}

// delegate obtains an application's credentials, and notes in its plan who will replace them.
func (c *client) delegate(ctx context.Context, app application) (credentials, error) {
	if c.config.Login == nil {
		return credentials{}, nil
	}
	plan, hasKeytab := app.plan, conf.Keytab.Get(c.settings) != ""
	delete(plan.Settings, conf.Keytab.Name) // it is a path on this machine
	d, err := newDelegator(ctx, c.config, c.settings, plan.Staging, c.log)
	if err != nil {
		return credentials{}, err
	}
	tokens, borrowed, err := d.first(ctx)
	if err != nil {
		return credentials{}, err
	}
	c.config.KeepTokens(tokens)
	// Once its ticket has expired, this process needs the tokens to learn the outcome and to close the event log.
	// YARN cancels them ten minutes after the end if it gathers logs, and otherwise at once.
	needsThem := !hasKeytab && !c.config.IsTrue("yarn.log-aggregation-enable")
	given := credentials{tokens: tokens, keepTokens: borrowed || needsThem}

	switch {
	case plan.Driver == nil && (hasKeytab || conf.RenewalCredentials.Get(c.settings) == "ccache"):
		plan.ReplacesTokens, given.delegator = true, d
	case plan.Driver != nil && hasKeytab && !c.config.IsProxy(): // a proxy's keys must not reach the user it acts as
		keytab, config, err := c.config.Login.Export()
		if err != nil {
			return credentials{}, err
		}
		plan.ReplacesTokens, given.files = true, map[string][]byte{keytabFile: keytab, kerberosFile: config}
	}
	return given, nil
}

// replaceTokens starts to replace the application's tokens with the staged keytab, in cluster mode.
func (am *appMaster) replaceTokens(ctx context.Context, first []ipc.Token) error {
	if err := os.Setenv(kerberos.ConfigEnv, filepath.Join(am.dir, kerberosFile)); err != nil {
		return err
	}
	given := maps.Clone(am.plan.Settings)
	given[conf.Keytab.Name] = filepath.Join(am.dir, keytabFile)
	settings, err := conf.Parse(given)
	if err != nil {
		return err
	}
	config, err := hadoop.Load(settings)
	if err != nil {
		return err
	}
	d, err := newDelegator(ctx, config, settings, am.plan.Staging, am.log)
	if err != nil {
		return fmt.Errorf("preparing to replace the delegation tokens: %w", err)
	}
	go d.keepReplacing(ctx, first, am.tokens.replace)
	return nil
}
