package dashboard

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/internal/hwtest/browser"
	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
)

var pageFile = flag.String("page", "", "write the page of a crowded federation to this file")

// crowded is a federation of 25 sites with awkward names, and a long history.
type crowded struct{ Federation }

func (crowded) Snapshot() coordinator.Snapshot {
	now := new(staged).Snapshot()
	names := []string{strings.Repeat("W", 64), "Universitätsklinikum für Kinder- und Jugendpsychiatrie Nord", "<b>St Mary's</b> & $(co)"}
	for i := len(names); i < 22; i++ {
		names = append(names, fmt.Sprint("Clinic ", i))
	}
	for i, name := range names {
		site := coordinator.Site{Member: coordinator.Member{Name: name, Address: "hub.example:7443"}}
		if i != 2 {
			site.Online, site.LastSeen, site.Joules = i%5 != 4, seen, float64(i)
			site.Status = uplink.Status{Ready: true, Firmware: "v1.2.0", Packs: []uplink.PackStatus{{Name: "compact-cc200-federated", ID: "0123456789ab", Simulated: i == 1}}}
		}
		now.Sites = append(now.Sites, site)
		now.Security = append(now.Security, coordinator.Event{At: seen, What: "enrolled " + name})
		now.Audit = append(now.Audit, "2026-01-02T03:04:05Z run 1: round 1 summed over "+strings.Join(names[:i/4+1], ", "))
	}
	now.Security = append(now.Security, coordinator.Event{At: seen, What: "revoked gone"})
	now.Releases[0].Running, now.Releases[0].Simulated = names, true
	run := now.Runs[1]
	run.State, run.Simulated, run.Started, run.Name, run.Model, run.Atlas, run.PackID = coordinator.Finished, true, seen, names[0], "compact", "cc200", "0123456789ab"
	run.Record = modelpack.Record{
		Method: "5 folds", Balanced: true, AUC: 0.8, AUCInterval: [2]float64{0.7, 0.9}, Accuracy: 0.725, Sensitivity: 0.65, Specificity: 0.8,
		Calls: modelpack.Calls{Case: modelpack.Tally{Cases: 40, Controls: 7}, Inconclusive: modelpack.Tally{Controls: 50}},
	}
	for id := 3; id < 15; id++ {
		run.ID, run.Steps = fmt.Sprint(id), append(run.Steps, coordinator.Step{Name: "round 2 of 4", Sites: names})
		now.Runs = append(now.Runs, run)
	}
	return now
}

func TestACrowdedPageHidesNothing(t *testing.T) {
	if *pageFile != "" {
		response := httptest.NewRecorder()
		routes(crowded{}).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/", nil))
		if err := os.WriteFile(*pageFile, response.Body.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	s, _ := serve(t, t.TempDir(), crowded{})
	page := browser.Open(t, s.URL)
	for selector, wants := range map[string][]string{
		"#summary": {"SIMULATED"}, "#sites": {"federated SIMULATED", "boldbox join "}, "#rollout": {"SIMULATED", "Clinic 21"},
		"#run":  {wording.Simulated, "Accuracy\n72.5%", "Sensitivity\n65.0%", "Specificity\n80.0%", "Number tested\n97", "40 autism, 57 control"},
		"#runs": {"SIMULATED", "Show 4 earlier runs"}, "#security": {"revoked gone", "enrolled WWW"},
	} {
		text := browser.Evaluate[string](t, page, `document.querySelector("`+selector+`").innerText`)
		for _, want := range wants {
			if !strings.Contains(text, want) || strings.Contains(text, "held out 70.0%") {
				t.Errorf("%s lacks %q, or has a second accuracy: %s", selector, want, text)
			}
		}
	}
	shown := func(section string) string {
		return `[...document.querySelectorAll("` + section + ` tbody tr")].filter(row => row.checkVisibility()).length`
	}
	const fits = `document.documentElement.scrollWidth <= document.documentElement.clientWidth &&
		[...document.querySelectorAll("main *")].every(e => getComputedStyle(e).overflowY == "visible" || e.matches("svg"))`
	for _, width := range []int64{1280, 920, 390} {
		if err := chromedp.Do(page, chromedp.EmulateViewport(width, 800)); err != nil {
			t.Fatal(err)
		}
		await(t, page, fits+" && "+shown("#sites")+" == 25 && "+shown("#security")+" == 23 && "+shown("#runs")+fmt.Sprint(" == ", unfolded))
	}
	await(t, page, `(document.getElementById("more-runs").open = true) && `+shown("#runs")+" == 14")

	// The width of an A4 page within its margins.
	if err := chromedp.Do(page, chromedp.EmulateViewport(718, 800)); err != nil {
		t.Fatal(err)
	}
	if _, err := chromedp.Call(page, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"}); err != nil {
		t.Fatal(err)
	}
	await(t, page, fits+" && "+shown("#audit")+" == 23 && "+shown("#steps")+" == 13")

	if err := chromedp.Do(page, chromedp.Navigate(browser.Evaluate[string](t, page, `document.querySelector("#runs tr:last-child a").href`))); err != nil {
		t.Fatal(err)
	}
	await(t, page, `document.querySelector("h1").innerText == "Run 1" && document.querySelector(".result").getBoundingClientRect().bottom < innerHeight`)
}

func TestCommandsSurviveAShell(t *testing.T) {
	shell := need.Tool(t, "sh")
	for _, c := range []struct{ name, file, join, rekey string }{
		{"North", "", "North.enrolment", "North"},
		{"-x y", "", "./-x-y.enrolment", "--|-x y"},
		{"~", "", "~.enrolment", "~"},
		{`St Mary's "$(echo a)" <b>; *`, "it's  $HOME", "it's  $HOME", `St Mary's "$(echo a)" <b>; *`},
	} {
		site := coordinator.Site{Member: coordinator.Member{Name: c.name, File: c.file}}
		command := exec.CommandContext(t.Context(), shell, "-c", `boldbox() { printf '%s|' "$@"; }; `+joinCommand(site)+"; "+rekeyCommand(site))
		command.Dir = t.TempDir()
		if got, err := command.Output(); err != nil || string(got) != "join|"+c.join+"|site|add|--rekey|"+c.rekey+"|" {
			t.Errorf("%s: the program gets %s, %v", c.name, got, err)
		}
	}
}
