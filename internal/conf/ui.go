package conf

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// Settings of the progress bars, the web UI and the event log.
var (
	ShowProgress = declare("spark.ui.showConsoleProgress", "true", boolean,
		"Draw progress bars when standard error is a terminal.")
	ShowSummary = declare("hibana.submit.summary", "true", boolean,
		"End `hibana submit` with a line on standard error: time, jobs, records, retries and warnings.")
	UIEnabled = declare("spark.ui.enabled", "false", boolean,
		"Serve the web UI. `hibana submit` and `hibana shell` turn it on.")
	UIPort = declare("spark.ui.port", "4040", uiPort,
		"The web UI's port, or the next free one. 0 lets the system choose.")
	UIHost = declare("hibana.ui.host", "127.0.0.1", text,
		"The address that the web UI listens on. Beyond loopback, every request needs the token.")
	UIAllowedHosts = declare("hibana.ui.allowedHosts", "", text,
		"More names that the web UI answers to, separated by commas: those of a tunnel or a reverse proxy.")
	UIToken = declare("hibana.ui.token", "", uiToken,
		"The web UI's token. Default: a random one, printed with the UI's address.")
	RetainedJobs = declare("spark.ui.retainedJobs", "1000", atLeast(1),
		"Finished jobs that the web UI remembers.")
	RetainedStages = declare("spark.ui.retainedStages", "1000", atLeast(1),
		"Finished stages that the web UI remembers.")
	RetainedTasks = declare("spark.ui.retainedTasks", "200000", atLeast(1),
		"Finished tasks that the web UI remembers, over all stages. Past it, the largest stage keeps an even sample.")
	EventLogDir = declare("spark.eventLog.dir", "", text,
		"The folder that gets the application's event log, for `hibana history`. Default: no log.")
	EventLogEnabled = declare("spark.eventLog.enabled", "true", boolean,
		"Set it to false to write no event log although spark.eventLog.dir is set.")
	UIShownEnv = declare("hibana.ui.shownEnv", "", text,
		"Environment variables whose values the web UI and the event log may show, separated by commas. One that looks secret stays hidden.")
	RedactionRegex = declare("spark.redaction.regex", "", regexp.Compile,
		"Also hide the settings whose name or value matches, in the web UI and the event log.")
)

func uiPort(s string) (int, error) {
	port, err := strconv.ParseUint(s, 10, 16)
	if err != nil {
		return 0, errors.New("want a port from 0 to 65535")
	}
	return int(port), nil
}

// uiToken accepts what needs no escaping in a URL's path.
func uiToken(s string) (string, error) {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
	if len(s) < 16 || strings.Trim(s, alphabet) != "" {
		return "", errors.New("want at least 16 letters, digits, - or _")
	}
	return s, nil
}
