package printout

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/internal/trainer/trainertest"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
	"github.com/boldbox/boldbox/sensors"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// scoredAs returns one simulated scan's row under each name.
func scoredAs(tb testing.TB, names ...string) (rows []batch.Row) {
	tb.Helper()
	signed, owner, study := trainertest.Pack(tb)
	pack, dir := must(modelpack.Decode(signed, owner.Public().(ed25519.PublicKey))), tb.TempDir()
	if err := study.WriteScan(filepath.Join(dir, "scan.1D"), 500); err != nil {
		tb.Fatal(err)
	}
	inputs, _ := source.Find(os.DirFS(dir))
	row := slices.Collect(batch.Score(tb.Context(), []*modelpack.Pack{pack}, inputs, true))[0]
	for _, row.File = range names {
		rows = append(rows, row)
	}
	return rows
}

func write(tb testing.TB, run Run) (names []string, files map[string][]byte) {
	tb.Helper()
	files = map[string][]byte{}
	var done, total int
	err := Write(tb.Context(), run, func(name string, pdf []byte) error {
		names, files[name] = append(names, name), pdf
		return nil
	}, func(d, t int) { done, total = d, t })
	if err != nil || done == 0 || done != total {
		tb.Fatalf("wrote %d of %d pages: %v", done, total, err)
	}
	return names, files
}

// poppler runs one of its tools on a report, and fails on any complaint.
func poppler(t *testing.T, run Run, tool string, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), need.Tool(t, tool), args...)
	_, files := write(t, run)
	var complaints bytes.Buffer
	command.Stdin, command.Stderr = bytes.NewReader(files[File]), &complaints
	out, err := command.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("%s: %v: %s", tool, err, &complaints)
	}
	return string(out)
}

func pageTexts(t *testing.T, run Run) []string {
	t.Helper()
	return strings.Split(strings.TrimSuffix(poppler(t, run, "pdftotext", "-raw", "-", "-"), "\f"), "\f")
}

func wantText(t *testing.T, page string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(strings.ReplaceAll(page, "\n", " "), want) {
			t.Errorf("no %q in\n%s", want, page)
		}
	}
}

func TestEveryPageStandsAlone(t *testing.T) {
	rows := append(scoredAs(t, "a.1D", "b.1D"), batch.Row{File: "c.1D", Refused: true, Note: "is empty", SHA256: "c0ffee"})
	step := sensors.Cost{Total: sensors.Estimate{Value: 0.01, Uncertainty: 0.0005}, AboveIdle: sensors.Estimate{Value: 0.004, Uncertainty: 0.0005}}
	rows[1].Energy = &batch.Energy{Reading: step, Features: step, Network: step}
	typical := func(*modelpack.Pack) *batch.Energy { return &batch.Energy{Network: step} }
	row, pages := rows[0], pageTexts(t, Run{Site: "Ward 3", Rows: rows, Duration: 3 * time.Second, Joules: 1.5, TypicalEnergy: typical})
	for i, page := range pages {
		wantText(t, page, wording.Disclaimer, "Ward 3", row.Pack.ID(), "boldbox devel", wording.Simulated, fmt.Sprintf("Page %d of %d", i+1, len(pages)))
	}
	wantText(t, strings.Join(pages[:len(pages)-2], ""), "Results of 2 scans", fmt.Sprint("about ", row.Pack.Cohort.Subjects, " SIMULATED subjects"), "3.0 s", "1.5 J", "10.00 ± 0.50 mJ", "a.1D", "c.1D", "is empty", "c0ffee")
	wantText(t, pages[len(pages)-1], "b.1D", row.SHA256, wording.Probability(row.Result.Probability), wording.Capital(row.Pack.Target.Describe(row.Result.Call)),
		wording.TrackRecord(row.Pack, row.Result.Call), "MNI", "1.0 s a scan", "30.0 ± 1.5 mJ (12.0 ± 1.5 mJ above idle)")
}

func TestTheFirstPageHasLinesForTheDateAndTheOperator(t *testing.T) {
	rows := scoredAs(t, "a.1D")
	wantText(t, pageTexts(t, Run{Rows: rows})[0], "Date Operator")

	scored := &cohort.Cohort{Atlas: rows[0].Pack.Atlas}
	for i := range 4 {
		scored.Members = append(scored.Members, cohort.Member{Subject: cohort.Subject{Case: i%2 == 0}, Group: fmt.Sprint(i), Score: &cohort.Score{Margin: float64(i)}})
	}
	command := exec.CommandContext(t.Context(), need.Tool(t, "pdftotext"), "-raw", "-l", "1", "-", "-")
	command.Stdin = bytes.NewReader(must(Validation("Ward 3", trainer.Validate(rows[0].Pack, scored))))
	wantText(t, string(must(command.Output())), "Validation of", "Date Operator")
}

func TestWhatIsAbsentIsSaid(t *testing.T) {
	rows := scoredAs(t, "dropped.1D", "vector.npy")
	rows[0].Pack.Atlas.Volume, rows[0].Pack.Cohort.Simulated = nil, false
	rows[0].Detail = nil
	rows[1].Detail.Correlations, rows[1].Result.TimePoints = nil, 0
	pages := pageTexts(t, Run{Rows: rows})
	wantText(t, pages[len(pages)-2], "Not kept", "Energy not measured")
	wantText(t, pages[len(pages)-1], "no brain views", "None to draw")
	if all := strings.Join(pages, ""); strings.Contains(all, "SIMULATED") || strings.Contains(all, "MNI") {
		t.Errorf("a mark or coordinates that do not apply:\n%s", all)
	}
}

func TestPagesNameTheirOwnTarget(t *testing.T) {
	const long = "major recurrent migraine"
	rows := scoredAs(t, "a.1D", "b.1D")
	rows[1].Pack = new(*rows[0].Pack)
	rows[0].Pack.Target, rows[1].Pack.Target = long, "ADHD"
	rows[0].Result.Call = modelpack.Case
	pages := pageTexts(t, Run{Rows: rows})
	wantText(t, pages[0], "Major recurrent migraine or control", "ADHD or control")
	wantText(t, strings.Join(pages[:len(pages)-2], ""), " "+long+", ", " ADHD, ") // the model cards
	wantText(t, pages[len(pages)-2], "Closer to the "+long+" group", "Probability of the "+long+" group")
	if all := strings.Join(pages, ""); strings.Contains(strings.ToLower(all), "autis") {
		t.Errorf("another target's name:\n%s", all)
	}
}

func TestNoResultIsPrintedAsCertain(t *testing.T) {
	rows := scoredAs(t, "low.1D", "high.1D")
	rows[0].Result.Probability, rows[1].Result.Probability = 0.0004, 0.9996
	pages := pageTexts(t, Run{Rows: rows})
	wantText(t, strings.Join(pages[:len(pages)-2], ""), "<0.001", ">0.999")
	wantText(t, pages[len(pages)-2], "<0.001")
	wantText(t, pages[len(pages)-1], ">0.999")
}

func TestNamesCanBeCopiedExactly(t *testing.T) {
	names := []string{
		"Größe Ωμέγα Иван.1D", "患者/猫 한글.1D", "cafe\u0301 🧠.1D", "मरीज़.1D", `=1+1) Tj (\ {nb} %s.1D`,
		strings.Repeat("folder/", 20) + "wrapped.1D", strings.Repeat("long", 100) + ".1D",
	}
	pages := pageTexts(t, Run{Rows: scoredAs(t, names...)})
	first := len(pages) - len(names)
	for i, name := range names {
		wantText(t, strings.Join(pages[:first], ""), name)
		wantText(t, pages[first+i], name)
	}
}

func TestFitsA4AndLetter(t *testing.T) {
	wantText(t, poppler(t, Run{Rows: scoredAs(t, "a.1D")}, "pdfinfo", "-"), "595.28 x 790.87 pts")
}

func TestLongReportIsSplitAndUndated(t *testing.T) {
	run := Run{Rows: scoredAs(t, make([]string, filePages)...)}
	names, files := write(t, run)
	if !slices.Equal(names, []string{"report-2.pdf", File}) {
		t.Fatalf("wrote %q", names)
	}
	pages := 0
	for name, pdf := range files {
		pages += bytes.Count(pdf, []byte("<</Type /Page\n"))
		if bytes.Contains(pdf, []byte("Date (")) || bytes.Contains(pdf, []byte("(D:")) {
			t.Errorf("%s has a date", name)
		}
	}
	if want := newReport(run).pages(); pages != want {
		t.Errorf("%d pages, want %d", pages, want)
	}
}

func TestNoFileFollowsOneThatFailed(t *testing.T) {
	full, saves := errors.New("full"), 0
	err := Write(t.Context(), Run{Rows: scoredAs(t, make([]string, filePages)...)}, func(string, []byte) error { saves++; return full }, func(int, int) {})
	if !errors.Is(err, full) || saves != 1 {
		t.Errorf("after %d files: %v", saves, err)
	}
}

func TestStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	pages := 0
	err := Write(ctx, Run{Rows: scoredAs(t, "a", "b", "c")}, func(string, []byte) error { return errors.New("saved") },
		func(int, int) { pages++; cancel() })
	if !errors.Is(err, context.Canceled) || pages != 1 {
		t.Errorf("after %d pages: %v", pages, err)
	}
}

func TestAnyTextStaysInItsBox(t *testing.T) {
	f := newFonts()
	rapid.Check(t, func(t *rapid.T) {
		w, most := rapid.Float64Range(20, width).Draw(t, "width"), rapid.IntRange(1, 4).Draw(t, "lines")
		lines := f.wrap(body, rapid.StringN(0, 400, -1).Draw(t, "text"), w, most)
		if len(lines) > most || slices.ContainsFunc(lines, func(line []rune) bool { return f.ruler(body).Width(line) > w+1e-6 }) {
			t.Fatalf("wrapped as %q", lines)
		}
	})
}

func FuzzAnyNameIsPrinted(f *testing.F) {
	f.Add("caf\xe9\x00\r\u202e\uffff.1D")
	f.Add("مريض 12 שלום.1D")
	rows := scoredAs(f, "")
	f.Fuzz(func(t *testing.T, name string) {
		rows[0].File = name
		write(t, Run{Site: name, Rows: append(rows, batch.Row{File: name, Note: name, Refused: true})})
	})
}
