//go:build shell && linux

package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"testing"

	ct "github.com/hibana-go/hibana/internal/cluster/clustertest"
)

// BenchmarkShell times entries from being piped in to their answer.
func BenchmarkShell(b *testing.B) {
	const wordCount = `sc.TextFile("book.txt").FlatMap(strings.FieldsSeq).MapToPair(func(w string) (string, int) { return w, 1 }).ReduceByKey(rdd.Sum)`
	b.Chdir(b.TempDir())
	if err := os.WriteFile("book.txt", []byte("to be or not to be\n"), 0o600); err != nil {
		b.Fatal(err)
	}
	pipeShell(b, "local[2]", func(ask func(entry, want string)) { ask("1+1", "2") }) // may build the host
	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			pipeShell(b, "local[2]", func(ask func(entry, want string)) { ask("1+1", "2") })
		}
	})
	for _, master := range []string{"local[2]", "local-cluster[2,1,512]"} {
		for _, e := range []struct{ name, entry, want string }{
			{"plain", `strings.ToUpper("a")`, "A"},
			{"count", `sc.Range(0, 1000).Count(ctx)`, "1000"},
			{"wordcount", wordCount + `.Lookup(ctx, "be")`, "[2]"},
			{"join", `w := ` + wordCount + `; w.Join(w).SortByKey().First(ctx)`, "{Key:be Value:{Left:2 Right:2}}"},
			{"interface", `any(sc.Range(0, 1000)) != nil`, "true"},
		} {
			b.Run(master+"/"+e.name, func(b *testing.B) {
				pipeShell(b, master, func(ask func(entry, want string)) {
					ask("1+1", "2")
					for b.Loop() {
						ask(e.entry, e.want)
					}
				})
			})
		}
	}
}

func pipeShell(b *testing.B, master string, session func(ask func(entry, want string))) {
	shell := exec.CommandContext(b.Context(), "hibana", "shell", "--master", master, "--conf", "spark.ui.port=0")
	in, out := ct.Must(shell.StdinPipe()), bufio.NewScanner(ct.Must(shell.StdoutPipe()))
	shell.Stderr = os.Stderr
	if err := shell.Start(); err != nil {
		b.Fatal(err)
	}
	session(func(entry, want string) {
		fmt.Fprintln(in, entry)
		if out.Scan(); out.Text() != want {
			b.Fatalf("%s gave %q, want %q", entry, out.Text(), want)
		}
	})
	in.Close()
	if err := shell.Wait(); err != nil {
		b.Fatal(err)
	}
}
