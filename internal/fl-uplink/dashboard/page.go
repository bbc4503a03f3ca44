package dashboard

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/internal/version"
	"github.com/boldbox/boldbox/internal/wording"
)

//go:embed page.html style.css refresh.js
var assets embed.FS

var layout = template.Must(template.New("page.html").Funcs(template.FuncMap{
	"when": When, "energy": wording.Energy, "fraction": wording.Fraction, "size": size, "charts": charts,
	"percent":    func(share float64) string { return wording.Percent(share) + "%" },
	"seconds":    func(s float64) string { return wording.Duration(time.Duration(s * float64(time.Second))) },
	"names":      func(names []string) string { return strings.Join(names, ", ") },
	"disclaimer": func() string { return wording.Disclaimer },
	"version":    version.String,
}).ParseFS(assets, "page.html"))

// mostRows keeps a page quick to refresh, however long the history.
const mostRows = 200

// A view is a snapshot as the page shows it, with the newest first.
type view struct {
	coordinator.Snapshot
	Enrolled, Online, Ready int
	Joules                  float64

	// Run is the one shown in full: the one asked for, or else the latest.
	Run    *coordinator.Run
	Steps  []coordinator.Step
	Totals coordinator.Step
	Log    []logLine
}

type logLine struct{ When, What string }

type pages struct{ federation Federation }

func (p pages) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v, err := newView(p.federation.Snapshot(), r.PathValue("id"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	var page bytes.Buffer
	if err := layout.Execute(&page, v); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = page.WriteTo(w) // fails only if the browser disconnected
}

func newView(now coordinator.Snapshot, runID string) (*view, error) {
	v := &view{Snapshot: now}
	v.Releases, v.Runs = latest(now.Releases), latest(now.Runs)
	for _, site := range now.Sites {
		v.count(site)
	}
	for _, entry := range latest(now.Audit) {
		stamp, what, _ := strings.Cut(entry, " ")
		if at, err := time.Parse(time.RFC3339, stamp); err == nil {
			v.Log = append(v.Log, logLine{at.Local().Format(time.DateTime), what})
		} else {
			v.Log = append(v.Log, logLine{What: entry})
		}
	}
	if runID != "" {
		run, err := findRun(now.Runs, runID)
		v.show(&run)
		return v, err
	}
	if len(v.Runs) > 0 {
		v.show(&v.Runs[0])
	}
	return v, nil
}

func (v *view) count(site coordinator.Site) {
	v.Joules += site.Joules
	if site.Revoked {
		return
	}
	v.Enrolled++
	if site.Online {
		v.Online++
	}
	if site.TakingPart() {
		v.Ready++
	}
}

func (v *view) show(run *coordinator.Run) {
	v.Run, v.Steps = run, latest(run.Steps)
	for _, step := range run.Steps {
		v.Totals.Seconds += step.Seconds
		v.Totals.Sent += step.Sent
		v.Totals.Received += step.Received
		v.Totals.Joules += step.Joules
	}
}

func latest[T any](oldestFirst []T) []T {
	rows := slices.Clone(oldestFirst[max(len(oldestFirst)-mostRows, 0):])
	slices.Reverse(rows)
	return rows
}

// When words a time of the coordinator's clock, to the minute.
func When(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.Local().Format("2006-01-02 15:04")
}

func size(bytes int64) string {
	switch n := float64(bytes); {
	case n < 1e6:
		return fmt.Sprintf("%.1f kB", n/1e3)
	case n < 1e9:
		return fmt.Sprintf("%.1f MB", n/1e6)
	default:
		return fmt.Sprintf("%.1f GB", n/1e9)
	}
}
