// Runner runs one benchmark program once, on Hibana or in plain Go, and prints its time and answer.
// Hibana's master and settings come from the environment, as for any program.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime/pprof"
	"time"

	"github.com/hibana-go/hibana/bench/hibana"
	"github.com/hibana-go/hibana/bench/job"
	"github.com/hibana-go/hibana/bench/plain"
	"github.com/hibana-go/hibana/rdd"
)

func main() {
	var args job.Args
	flag.StringVar(&args.Input, "input", "", "the input `folder`")
	flag.StringVar(&args.Output, "output", "", "the output `folder`")
	flag.Int64Var(&args.Size, "size", 0, "the number of records")
	name := flag.String("program", "", "the program's `name`")
	usePlain := flag.Bool("plain", false, "run the plain Go program")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this `file`")
	flag.Parse()

	program, plainProgram := hibana.Programs[*name], plain.Programs[*name]
	switch {
	case *usePlain && plainProgram != nil:
		if err := report(*profile, func() (string, error) { return plainProgram(args) }); err != nil {
			log.Fatal(err)
		}
	case !*usePlain && program != nil:
		rdd.Main(func(ctx context.Context, sc *rdd.Context) error {
			if *name != job.Start.Program {
				// Like Spark's, our times leave out the wait for executors. The start job measures it.
				if _, err := sc.Range(0, 2).Count(ctx); err != nil {
					return err
				}
			}
			return report(*profile, func() (string, error) { return program(ctx, sc, args) })
		})
	default:
		log.Fatalf("no program is named %q", *name)
	}
}

func report(profile string, program func() (string, error)) error {
	if profile != "" {
		file, err := os.Create(profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	started := time.Now()
	answer, err := program()
	if err == nil {
		fmt.Println(job.Run{Time: time.Since(started), Answer: answer})
	}
	return err
}
