package build

import (
	"encoding/json"
	"errors"
	"os"
)

// setupEnv names a file with a [Setup], which is too large for the environment of some systems.
const setupEnv = "HIBANA_SHELL"

// Setup is what the hibana command tells the host.
type Setup struct {
	Host Host
	// Modules are the paths of the user's modules.
	Modules []string
}

// Offer passes the setup to the program that this process becomes.
func (s Setup) Offer() error {
	encoded, _ := json.Marshal(s) // strings cannot fail
	file, err := os.CreateTemp(s.Host.Dir, "setup-")
	if err != nil {
		return err
	}
	_, err = file.Write(encoded)
	return errors.Join(err, file.Close(), os.Setenv(setupEnv, file.Name()))
}

// TakeSetup returns what was offered.
func TakeSetup() (s Setup, _ error) {
	path := os.Getenv(setupEnv)
	if path == "" {
		return s, errors.New(`this program is started by "hibana shell"`)
	}
	encoded, err := os.ReadFile(path)
	if err != nil {
		return s, err
	}
	err = errors.Join(json.Unmarshal(encoded, &s), os.Remove(path), os.Unsetenv(setupEnv))
	return s, err
}
