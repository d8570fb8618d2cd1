//go:build cloud

package cloud

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
)

// forwardTo passes requests and replies on unchanged.
func forwardTo(address string) http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(address)))
	proxy.Transport = &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64}
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	return proxy
}

// A fault is what a [proxy] does to a request: an HTTP status to refuse it with, or one of these.
type fault int

const (
	anyRefusal   fault = -1 - iota // each transient status in turn
	hangUp                         // before the store sees the request
	loseReply                      // after the store has acted on it
	cutDownloads                   // after cutAfter bytes
)

const cutAfter = 99_999

// proxy stands in front of a store, and makes each request fail some times before it lets it pass.
type proxy struct {
	store http.Handler

	mu       sync.Mutex
	times    int
	fault    fault
	failed   map[string]int // by request
	failures int
	requests []*http.Request
}

// inject also forgets the requests so far.
func (p *proxy) inject(times int, f fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.times, p.fault, p.failed, p.failures, p.requests = times, f, map[string]int{}, 0, nil
}

func (p *proxy) count() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failures
}

func (p *proxy) seen() []*http.Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests
}

// verdict returns zero for a request that may pass.
func (p *proxy) verdict(r *http.Request) fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, r.Clone(r.Context()))
	// Amazon's and Google's libraries mark the attempts of one call alike.
	call := r.Header.Get("Amz-Sdk-Invocation-Id") + r.Header.Get("X-Goog-Gcs-Idempotency-Token")
	request := fmt.Sprint(call, r.Method, r.URL, r.Header["Range"], r.Header["X-Ms-Range"])
	if p.failed[request] >= p.times {
		return 0
	}
	p.failed[request]++
	if p.fault != cutDownloads {
		p.failures++
	}
	if p.fault == anyRefusal {
		return []fault{503, 429, 500, 502, 504}[p.failures%5]
	}
	return p.fault
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch f := p.verdict(r); f {
	case 0:
		p.store.ServeHTTP(w, r)
	case hangUp:
		_, _ = io.CopyN(io.Discard, r.Body, cutAfter)
		panic(http.ErrAbortHandler)
	case loseReply:
		p.store.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	case cutDownloads:
		p.store.ServeHTTP(&cutWriter{w, p, cutAfter}, r)
	default:
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(int(f))
		if f == http.StatusServiceUnavailable {
			fmt.Fprint(w, "<Error><Code>SlowDown</Code><Message>Please reduce your request rate.</Message></Error>")
		}
	}
}

type cutWriter struct {
	http.ResponseWriter
	proxy *proxy
	left  int
}

func (w *cutWriter) Write(p []byte) (int, error) {
	if len(p) <= w.left {
		w.left -= len(p)
		return w.ResponseWriter.Write(p)
	}
	_, _ = w.ResponseWriter.Write(p[:w.left])
	_ = http.NewResponseController(w.ResponseWriter).Flush()
	w.proxy.mu.Lock()
	defer w.proxy.mu.Unlock()
	w.proxy.failures++
	panic(http.ErrAbortHandler)
}

// hierarchy adds to Azurite what a hierarchical namespace does to the blob API: writing a blob makes its folders,
// a folder is an empty blob with the metadata hdi_isfolder, and only an empty one can be deleted.
type hierarchy struct {
	store http.Handler

	mu      sync.Mutex
	folders map[string]bool
}

func (h *hierarchy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key, isBlob := strings.CutPrefix(r.URL.Path, "/"+azureAccountName+"/data/")
	if isBlob && (r.Method == http.MethodPut || r.Method == http.MethodDelete) {
		h.mu.Lock()
		defer h.mu.Unlock()
		if !h.prepare(r, key) {
			w.Header().Set("X-Ms-Error-Code", "DirectoryIsNotEmpty")
			w.WriteHeader(http.StatusConflict)
			return
		}
	}
	h.store.ServeHTTP(w, r)
}

// prepare reports whether a change is allowed.
func (h *hierarchy) prepare(r *http.Request, key string) bool {
	if r.Method == http.MethodDelete && h.folders[key] {
		page, err := azurite.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Prefix: new(key + "/")}).NextPage(r.Context())
		h.folders[key] = err != nil || len(page.Segment.BlobItems) > 0
		return !h.folders[key]
	}
	for dir := path.Dir(key); r.Method == http.MethodPut && dir != "." && !h.folders[dir]; dir = path.Dir(dir) {
		options := &blockblob.UploadBufferOptions{Metadata: map[string]*string{"hdi_isfolder": new("true")}}
		h.folders[dir] = errorOf(azurite.NewBlockBlobClient(dir).UploadBuffer(r.Context(), nil, options)) == nil
	}
	return true
}
