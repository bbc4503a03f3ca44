// Package browser shows a test's pages in headless Chromium. Call [Open], and
// then [Evaluate].
package browser

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/boldbox/boldbox/internal/hwtest/need"
)

// A Page is a loaded tab. It is a context for chromedp.
type Page struct {
	context.Context

	mu       sync.Mutex
	requests []string
}

// Open loads a file or loopback URL in a browser that ends with the test.
func Open(tb testing.TB, url string) *Page {
	tb.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	tb.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx,
		chromedp.ExecPath(need.Tool(tb, "chromium")), chromedp.StartTimeout(time.Minute), chromedp.WindowSize(1200, 900),
		chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root it will not start otherwise
	)
	tb.Cleanup(cancel)
	page := new(Page)
	page.Context, cancel = chromedp.NewContext(ctx, chromedp.WithListener(page.record))
	tb.Cleanup(cancel)
	if err := chromedp.Do(page, chromedp.Navigate(url)); err != nil {
		tb.Fatal(err)
	}
	return page
}

func (p *Page) record(event any) {
	if sent, ok := event.(*network.EventRequestWillBeSent); ok && !strings.HasPrefix(sent.Request.URL, "data:") {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.requests = append(p.requests, sent.Request.URL)
	}
}

// Requests lists the URLs that have been asked for, the page's own first, and no data URL.
func (p *Page) Requests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Evaluate returns the value of a JavaScript expression in the page.
func Evaluate[T any](tb testing.TB, p *Page, expression string) T {
	tb.Helper()
	value, err := chromedp.Run(p, chromedp.Evaluate[T](expression))
	if err != nil {
		tb.Fatal(err)
	}
	return value
}
