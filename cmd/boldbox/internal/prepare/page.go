package prepare

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/connectome/picture"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/report"
)

// Page is the name of the cohort's page.
const Page = "report.html"

var (
	//go:embed page.html
	pageText     string
	pageTemplate = template.Must(template.New("").Parse(pageText))
)

// writePage goes on until the page shows what is in the folder. So if another
// process adds a run meanwhile, whichever writes last leaves a complete page.
func (d Dataset) writePage() error {
	var written []byte
	for {
		page, err := d.page()
		if err != nil || bytes.Equal(page, written) {
			return err
		}
		if err := writeFile(filepath.Join(d.Dir, Page), page); err != nil {
			return err
		}
		written = page
	}
}

// A line is one run on the page.
type line struct {
	record
	Person, Run, Minutes, Motion string
	// Trace is an SVG path, in a box of Bars by 100. Mark is where its line goes.
	Trace      string
	Bars, Mark int
	Top        float64
}

func (d Dataset) page() ([]byte, error) {
	var prepared, refused []line
	var minutes, motion []float64
	people, ways := map[string]bool{}, map[string]int{}
	for _, pattern := range []string{"sub-*/func", "sub-*/ses-*/func", refusedFolder} {
		names, _ := fs.Glob(os.DirFS(d.Dir), pattern+"/sub-*"+source.PreparedSuffix+".json") // the pattern is valid
		for _, name := range names {
			r, err := readRecord(filepath.Join(d.Dir, name))
			if err != nil {
				continue // another process is replacing it, and will renew the page
			}
			run := source.Run{Name: name}
			if r.Refused != "" {
				refused = append(refused, newLine(run, r))
				continue
			}
			prepared, people[run.Entity("sub")] = append(prepared, newLine(run, r)), true
			minutes, motion = append(minutes, r.UsableMinutes), append(motion, r.MeanFramewiseDisplacement)
			ways[fmt.Sprintf("Atlas %s, %s", run.Entity("atlas"), wording.Preparation(r.Preparation))]++
		}
	}
	simulated := ""
	if strings.HasPrefix(d.Atlas.Name, cohort.SimulatedAtlas) {
		simulated = wording.Simulated
	}
	var body strings.Builder
	err := pageTemplate.Execute(&body, map[string]any{
		"Simulated": simulated, "People": len(people), "Prepared": prepared, "Refused": refused, "Ways": ways, "Mark": picture.MotionMark,
		"Minutes": figure(median(minutes), 1), "Motion": figure(median(motion), 2),
	})
	if err != nil {
		return nil, err
	}
	var page bytes.Buffer
	err = report.Page(&page, "Prepared scans", template.HTML(body.String()))
	return page.Bytes(), err
}

func newLine(run source.Run, r record) line {
	const mostBars = 100
	l := line{record: r, Person: wording.Person(run.Entity("sub"), run.Entity("ses")), Minutes: figure(r.UsableMinutes, 1), Motion: figure(r.MeanFramewiseDisplacement, 2)}
	for _, key := range acquisitionEntities[2:] {
		if value := run.Entity(key); value != "" {
			l.Run = wording.Join(", ", l.Run, key+" "+value)
		}
	}
	l.Source = path.Base(filepath.ToSlash(r.Source))
	trace := picture.NewTrace(r.History().Motion, mostBars)
	l.Bars, l.Mark, l.Top = len(trace.Bars), 100-int(100*trace.Mark()), trace.Top
	for i, bar := range trace.Bars {
		l.Trace += fmt.Sprintf("V%dH%d", 100-int(100*bar), i+1)
	}
	return l
}

// figure takes 0 for unknown.
func figure(value float64, places int) string {
	if value == 0 {
		return wording.Undefined
	}
	return wording.Decimal(value, places)
}

// median is that of the known values, or 0.
func median(values []float64) float64 {
	values = slices.DeleteFunc(values, func(v float64) bool { return v == 0 })
	if len(values) == 0 {
		return 0
	}
	slices.SortFunc(values, cmp.Compare)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
