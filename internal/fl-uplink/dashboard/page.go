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
	"github.com/boldbox/boldbox/modelpack"
)

//go:embed page.html style.css refresh.js
var assets embed.FS

var layout = template.Must(template.New("page.html").Funcs(template.FuncMap{
	"when": When, "energy": wording.Energy, "fraction": wording.Fraction, "size": size, "charts": charts,
	"count": wording.Count, "groups": wording.Groups, "whyUnproven": wording.WhyUnproven,
	"join": joinCommand, "rekey": rekeyCommand, "fold": newFold,
	"stamp":      func(t time.Time) string { return t.Local().Format(time.DateTime) },
	"tested":     func(r modelpack.Record) modelpack.Tally { return r.Calls.All() },
	"simulated":  func() string { return wording.Simulated },
	"percent":    func(share float64) string { return wording.Percent(share) + "%" },
	"seconds":    func(s float64) string { return wording.Duration(time.Duration(s * float64(time.Second))) },
	"names":      func(names []string) string { return strings.Join(names, ", ") },
	"disclaimer": func() string { return wording.Disclaimer },
	"version":    version.String,
}).ParseFS(assets, "page.html"))

const (
	// mostSteps keeps a page quick to refresh, however long the run.
	mostSteps = 200
	// unfolded is how many rows of a history show at first. style.css has the same number.
	unfolded = 10
)

// A view is a snapshot as the page shows it, with the newest first.
type view struct {
	coordinator.Snapshot
	Now                     time.Time
	Enrolled, Online, Ready int
	Joules                  float64
	Current, Replaced       []coordinator.Rollout
	Log                     []coordinator.Event

	// Run is the one shown in full: the latest, or else the one that has the page Alone.
	Run    *coordinator.Run
	Alone  bool
	Steps  []coordinator.Step
	Totals coordinator.Step
}

// A fold is the control that shows the rest of a history.
type fold struct {
	ID, Noun string
	Rest     int
}

func newFold(id, noun string, rows int) fold { return fold{id, noun, max(rows-unfolded, 0)} }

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
	v := &view{Snapshot: now, Now: time.Now(), Alone: runID != ""}
	v.Runs, v.Security = newestFirst(now.Runs), newestFirst(now.Security)
	for _, site := range now.Sites {
		v.count(site)
	}
	for _, release := range slices.Backward(now.Releases) {
		if release.Current {
			v.Current = append(v.Current, release)
		} else {
			v.Replaced = append(v.Replaced, release)
		}
	}
	for _, line := range slices.Backward(now.Audit) {
		v.Log = append(v.Log, coordinator.ParseEvent(line))
	}
	if v.Alone {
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
	v.Run, v.Steps = run, newestFirst(run.Steps[max(len(run.Steps)-mostSteps, 0):])
	for _, step := range run.Steps {
		v.Totals.Seconds += step.Seconds
		v.Totals.Sent += step.Sent
		v.Totals.Received += step.Received
		v.Totals.Joules += step.Joules
		v.Totals.Sites = append(v.Totals.Sites, step.Sites...)
	}
	v.Totals.Sites = slices.Compact(slices.Sorted(slices.Values(v.Totals.Sites)))
}

func newestFirst[T any](oldestFirst []T) []T {
	rows := slices.Clone(oldestFirst)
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
