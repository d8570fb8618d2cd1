package launcher

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/hibana-go/hibana/internal/cluster"
	"github.com/hibana-go/hibana/internal/rpc"
	"github.com/hibana-go/hibana/internal/task"
)

// fetchPatience is how long a new pod's network may take to work. It is less than the driver waits for an executor.
const fetchPatience = 30 * time.Second

// BecomeExecutor replaces this process with the program, which so gets the pod's signals itself. It returns only an error.
func BecomeExecutor(ctx context.Context, id task.ExecutorID) error {
	plan, err := readPlan()
	if err != nil {
		return err
	}
	program, err := plan.findProgram(ctx)
	if err != nil {
		return fmt.Errorf("fetching the program from the driver at %s, which pods must be able to reach (see spark.driver.host, and any NetworkPolicy): %w", plan.Source, err)
	}
	launch := cluster.Launch{
		ID: id, Driver: plan.Driver, Host: os.Getenv(PodIPEnv), Port: plan.Port, Cores: plan.Cores,
		KeyFile: filepath.Join(HomeDir, "key"), Scratch: plan.Scratch[0], MoreScratch: plan.Scratch[1:],
	}
	if err := rpc.Key(plan.Key).WriteFile(launch.KeyFile); err != nil {
		return err
	}
	plan.Env = append(plan.Env, cluster.LaunchEnv+"="+launch.Encode())
	args, err := plan.enter(program)
	if err != nil {
		return err
	}
	return explainStart(program, syscall.Exec(program, args, os.Environ()))
}

// findProgram returns the program's path, after fetching it unless the image has it.
func (p Plan) findProgram(ctx context.Context) (string, error) {
	self, _ := os.Executable() // the program of "hibana logs"
	for _, path := range []string{p.ImagePath, self} {
		if p.Files[0].isAt(path) {
			return path, nil
		}
	}
	client, err := rpc.NewClient(p.Key)
	if err != nil {
		return "", err
	}
	defer client.Close()
	for i := range p.Files {
		for deadline := time.Now().Add(fetchPatience); ; time.Sleep(time.Second) {
			err := p.fetch(ctx, client, i)
			if err == nil {
				break
			}
			if ctx.Err() != nil || time.Now().After(deadline) {
				return "", err
			}
		}
	}
	return filepath.Join(HomeDir, p.Files[0].Name), nil
}

func (p Plan) fetch(ctx context.Context, client *rpc.Client, i int) error {
	content, err := client.Stream(ctx, fetchPatience, http.MethodGet, p.Source, fmt.Sprint("/files/", i), nil)
	if err != nil {
		return err
	}
	defer content.Close()
	return p.Files[i].store(HomeDir, content)
}
