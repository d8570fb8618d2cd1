package accesslog

import (
	"strings"
	"testing"
	"time"
)

func TestParseRequest(t *testing.T) {
	got, ok := ParseRequest(`{"time":"2026-03-04T10:00:05.25Z","remote_addr":"10.0.0.2","xff":"192.0.2.1","host":"a.example",` +
		`"request":"GET /a HTTP/2.0","status":502,"size":7,"referer":"https://r.example/","ua":"curl","request_time":0.004}`)
	want := Request{
		Time: time.Date(2026, 3, 4, 10, 0, 5, 25e7, time.UTC), Client: "10.0.0.2", Forwarded: "192.0.2.1", Method: "GET", Endpoint: "/a",
		Status: 502, Size: 7, Referrer: "https://r.example/", UserAgent: "curl", Host: "a.example",
		Duration: 4 * time.Millisecond, HasDuration: true, Format: "json",
	}
	if !ok || got != want {
		t.Errorf("got %+v, %v", got, ok)
	}
}

func TestParseRequestAgreesWithParse(t *testing.T) {
	for _, line := range sampleLines() {
		record, want := Parse(line)
		when, _ := record.Time()
		r, ok := ParseRequest(line)
		if ok != want || !r.Time.Equal(when) || (Record{r.Client, record.Timestamp, r.Method, r.Endpoint, r.Status, r.Size}) != record {
			t.Errorf("%q: got %+v, want %+v", line, r, record)
		}
	}
}

func TestParserOfW3C(t *testing.T) {
	if _, err := NewParser("iis"); err == nil || !strings.Contains(err.Error(), "#Fields") {
		t.Errorf("got %v", err)
	}
	p, err := NewParser("#Fields: c-ip cs-uri-stem sc-status")
	if err != nil {
		t.Fatal(err)
	}
	if got, ok := p.Parse("192.0.2.1 /a 404"); !ok || got != (Request{Client: "192.0.2.1", Endpoint: "/a", Status: 404, Format: "w3c"}) {
		t.Errorf("got %+v, %v", got, ok)
	}
	for _, line := range []string{"#Fields: c-ip cs-uri-stem sc-status", combined} {
		if got, ok := p.Parse(line); ok {
			t.Errorf("%s: got %+v", line, got)
		}
	}
}
