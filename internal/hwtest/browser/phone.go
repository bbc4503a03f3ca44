package browser

import (
	"testing"

	"github.com/chromedp/chromedp"
)

// WantFitsPhone narrows the page to 390 pixels. It fails if anything but the scrolling views of a brain then runs past the edge, or a chart's text is too small to read.
func WantFitsPhone(tb testing.TB, p *Page) {
	tb.Helper()
	if err := chromedp.Do(p, chromedp.EmulateViewport(390, 844)); err != nil {
		tb.Fatal(err)
	}
	faults := Evaluate[[]string](tb, p, `[...document.querySelectorAll("body *")].filter(e => {
		const box = e.getBoundingClientRect()
		return e.tagName == "text" ? box.height > 0 && Math.max(box.height, box.width / e.textContent.length) < 9 : box.right > 391 && !e.matches(".views") ||
			e.matches(".scroll") && e.scrollWidth > e.clientWidth
	}).slice(0, 5).map(e => e.outerHTML.slice(0, 200))`)
	if len(faults) > 0 {
		tb.Errorf("not readable on a phone: %q", faults)
	}
}
