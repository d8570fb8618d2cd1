package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/hibana-go/hibana/bench/job"
	"github.com/hibana-go/hibana/internal/testing/peer"
)

// goAccessFraction is the part of the logs job's input that the suite uses. GoAccess takes minutes for all of it.
const goAccessFraction = 0.4

// logTotals is what every analyzer must find in the same requests.
type logTotals struct{ requests, bytes int64 }

// goAccessSuite compares the CPU time of hibana logs with that of GoAccess, and with its own on JSON.
func goAccessSuite(b *bench) {
	if err := b.compareWithGoAccess(); err != nil {
		b.record("the comparison with GoAccess", unmeasured, err)
	}
}

func (b *bench) compareWithGoAccess() error {
	hibana, err := b.build("./cmd/hibana")
	if err != nil {
		return err
	}
	goAccess, err := peer.Output(b.goCommand(filepath.Join(b.root, "scripts", "install-goaccess")))
	if err != nil {
		return err
	}
	version, err := peer.Output(b.goCommand(goAccess, "--version"))
	if err != nil {
		return err
	}
	version, _, _ = strings.Cut(strings.Replace(version, " - ", " ", 1), ".\n")
	args, err := job.Logs.Prepare(b.inputs, b.scale*goAccessFraction)
	if err != nil {
		return err
	}
	combined, rewritten := filepath.Join(args.Input, "access.log"), filepath.Join(b.scratch, "access.json")
	defer os.Remove(rewritten)

	want := logTotals{requests: args.Size}
	// measure returns the least CPU time of some runs, and the bytes read in each of those seconds.
	measure := func(what, path string, runs int, analyze func(program, path string) (measurement, logTotals, error), program string) (cpu, rate float64) {
		m := bestOf(runs, func() measurement {
			m, got, err := analyze(program, path)
			if want.bytes == 0 {
				want.bytes = got.bytes
			}
			if err == nil && got != want {
				err = fmt.Errorf("it found %+v, not %+v", got, want)
			}
			return b.record(what+", in CPU time", m, err)
		})
		info, err := os.Stat(path)
		if err != nil {
			return m.seconds, math.NaN()
		}
		return m.seconds, float64(info.Size()) / m.seconds
	}
	ourCPU, ourRate := measure("hibana logs", combined, b.runs, b.runHibanaLogs, hibana)
	theirCPU, theirRate := measure(version, combined, 1, b.runGoAccess, goAccess)

	t := newTable("Analyzer and format", "CPU time", "For each CPU second", "Ratio", "Floor")
	t.add("Hibana, combined", duration(ourCPU), megabytesPerSecond(ourRate), "", "")
	t.add(version+", combined", duration(theirCPU), megabytesPerSecond(theirRate), times(theirCPU/ourCPU), b.atLeast(theirCPU/ourCPU, 30, times))
	for _, format := range jsonLogFormats {
		if err := rewriteLog(combined, rewritten, format.line); err != nil {
			return err
		}
		cpu, rate := measure("hibana logs on "+format.name, rewritten, b.runs, b.runHibanaLogs, hibana)
		t.add("Hibana, "+format.name, duration(cpu), megabytesPerSecond(rate), times(rate/ourRate), b.atLeast(rate/ourRate, 0.5, times))
	}
	t.print("The log analyzer beside GoAccess", fmt.Sprintf("Each writes its default report as JSON, on %d lines like those of the logs job, "+
		"and must find the same requests and bytes. User and system time of the whole process; best of %d runs for Hibana, and one of GoAccess. "+
		"GoAccess's ratio is its CPU time over Hibana's. That of JSON is its speed over the combined format's.", args.Size, b.runs))
	return nil
}

func (b *bench) runHibanaLogs(program, path string) (measurement, logTotals, error) {
	var report struct {
		Requests int64
		Bytes    struct{ Total int64 }
	}
	m, err := timeReport(b.goCommand(program, "logs", "--json", "--master", localMaster, path), &report)
	return m, logTotals{report.Requests, report.Bytes.Total}, err
}

func (b *bench) runGoAccess(program, path string) (measurement, logTotals, error) {
	var report struct {
		General struct {
			Requests  int64 `json:"valid_requests"`
			Bandwidth int64
		}
	}
	m, err := timeReport(b.goCommand(program, path, "--log-format=COMBINED", "--no-global-config", "--no-progress", "--output=json"), &report)
	return m, logTotals{report.General.Requests, report.General.Bandwidth}, err
}

// timeReport runs cmd, decodes the JSON that it prints, and measures its CPU time.
func timeReport[T any](cmd *exec.Cmd, report *T) (measurement, error) {
	m, output, err := timeProcess(cmd)
	if err != nil {
		return unmeasured, err
	}
	m.seconds = (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	return m, json.Unmarshal([]byte(output), report)
}

// jsonLogFormats take the client, time, method, target, status, size, referrer and user agent,
// and then the time again, as Unix seconds and microseconds.
var jsonLogFormats = []struct{ name, line string }{
	{"nginx's JSON", `{"remote_addr":"%[1]s","remote_user":"","time_local":"%s","request":"%s %s HTTP/1.1","status":"%s",` +
		`"body_bytes_sent":"%s","request_time":"0.012","http_referer":"%s","http_user_agent":"%s"}`},
	{"Caddy's JSON", `{"level":"info","ts":%[9]d.%[10]06d,"logger":"http.log.access.log0","msg":"handled request","request":{"remote_ip":"%[1]s",` +
		`"remote_port":"51234","client_ip":"%[1]s","proto":"HTTP/2.0","method":"%[3]s","host":"www.example.com","uri":"%[4]s",` +
		`"headers":{"Accept":["*/*"],"Accept-Encoding":["gzip, deflate, br"],"Referer":["%[7]s"],"User-Agent":["%[8]s"]},` +
		`"tls":{"resumed":false,"version":772,"cipher_suite":4865,"proto":"h2","server_name":"www.example.com"}},"bytes_read":0,"user_id":"",` +
		`"duration":0.012345678,"size":%[6]s,"status":%[5]s,"resp_headers":{"Server":["Caddy"],"Content-Type":["text/html; charset=utf-8"]}}`},
}

// rewriteLog writes the requests of the logs job's input in another format.
func rewriteLog(from, to, format string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	lines, out := bufio.NewScanner(in), bufio.NewWriter(file)
	for i := 0; lines.Scan(); i++ {
		quoted := strings.Split(lines.Text(), `"`)
		client, when, _ := strings.Cut(strings.TrimSuffix(quoted[0], "] "), " - - [")
		request, response := strings.Fields(quoted[1]), strings.Fields(quoted[2])
		t, err := time.Parse("02/Jan/2006:15:04:05 -0700", when)
		if err != nil {
			return errors.Join(err, file.Close())
		}
		size := strings.Replace(response[1], "-", "0", 1)
		fmt.Fprintf(out, format+"\n", client, when, request[0], request[1], response[0], size, quoted[3], quoted[5], t.Unix(), i%1e6)
	}
	return errors.Join(lines.Err(), out.Flush(), file.Close())
}
