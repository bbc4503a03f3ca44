package appliance

import (
	"fmt"
	"image"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/boldbox/boldbox/appliance/internal/keyboard"
	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/modelpack/batch"
)

var smallScreen = image.Pt(800, 480)

func readyMachine() machine { return newMachine(Config{Packs: []*modelpack.Pack{barePack}}) }

var barePack = &modelpack.Pack{Name: "bare", Atlas: &connectome.Atlas{}, Recipe: &connectome.Recipe{}, Record: modelpack.Record{AUCInterval: [2]float64{0.6, 0.8}}}

func afterAll(m machine, events ...event) machine {
	for _, e := range events {
		m = m.after(e)
	}
	return m
}

func ticks(n int) []event { return slices.Repeat([]event{ticked{}}, n) }

// success is a saved run whose scans all bear the stick's id.
func success(id string, scans int) finished {
	return finished{id, Outcome{Rows: slices.Repeat([]batch.Row{{File: id, Pack: barePack}}, scans), SavedTo: "run", Unmounted: true}}
}

func TestResultsKeepThePackThatMadeThem(t *testing.T) {
	simulated := &modelpack.Pack{Name: "demo", Atlas: &connectome.Atlas{}, Recipe: &connectome.Recipe{}, Cohort: modelpack.Cohort{Simulated: true}}
	done := success("a", 2)
	done.outcome.Rows = []batch.Row{{Refused: true}, {Pack: simulated}, {Pack: barePack}}
	m := afterAll(readyMachine(), inserted{"a"}, done, packsChanged{[]*modelpack.Pack{barePack}})
	s := m.view(smallScreen)
	if scans := s.Run.Scans; !s.Run.NamePacks || len(s.Packs) != 2 || !scans[0].Pack.Simulated || scans[1].Pack.Name != "bare" {
		t.Errorf("mixed packs show as %+v", s)
	}
	if row := m.after(pressed(keyboard.Enter)).view(smallScreen).row; row.Pack != simulated {
		t.Errorf("the first scan's page is of %+v", row)
	}
}

func TestReadyScreenFollowsTheCard(t *testing.T) {
	damaged := display.Status{Health: display.Failing, Text: "damaged"}
	s := afterAll(newMachine(Config{}), packsChanged{[]*modelpack.Pack{barePack}}, cardStatus{damaged}).view(smallScreen)
	if s.Screen != display.Ready || len(s.Packs) != 1 || s.Card != damaged {
		t.Errorf("the screen is %+v", s)
	}
}

func TestEarlyPullIsExplainedForAWhile(t *testing.T) {
	m := afterAll(readyMachine(), inserted{"a"}, removed{"a"}, success("a", 1))
	if got := m.view(smallScreen); got.Fault != pulledFault {
		t.Errorf("after the pull the screen is %+v", got)
	}
	if got := afterAll(m, ticks(noticeTime)...).view(smallScreen); got.Screen != display.Ready {
		t.Errorf("later the screen is %+v", got)
	}
	if got := m.after(inserted{"b"}).view(smallScreen); got.Screen != display.Working {
		t.Errorf("on reinsertion the screen is %+v", got)
	}
}

func TestSilentStickIsReportedUntilItAnswers(t *testing.T) {
	m := afterAll(readyMachine().after(inserted{"a"}), ticks(stallTime)...)
	if got := m.view(smallScreen); got.Fault != stalledFault || got.SafeToRemove {
		t.Errorf("a silent stick shows %+v", got)
	}
	if got := m.after(progressed{id: "a"}).view(smallScreen); got.Screen != display.Working {
		t.Errorf("once it answers it shows %+v", got)
	}
}

func TestScreenNeverMisleads(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := readyMachine()
		working := map[string]bool{} // has a key for each stick that is in
		var ids []string
		anyID := func(t *rapid.T) string {
			if len(ids) == 0 {
				t.Skip()
			}
			return rapid.SampledFrom(ids).Draw(t, "stick")
		}
		step := func(e event) {
			old, before := m, m.states()
			if m = m.after(e); !reflect.DeepEqual(old.states(), before) {
				t.Fatalf("%#v changed the machine that the painter holds", e)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"insert": func(*rapid.T) {
				id := fmt.Sprint("stick", len(ids))
				ids, working[id] = append(ids, id), true
				step(inserted{id})
			},
			"finish": func(t *rapid.T) {
				id := anyID(t)
				if working[id] {
					working[id] = false
				}
				step(success(id, rapid.IntRange(1, 40).Draw(t, "scans")))
			},
			"remove": func(t *rapid.T) {
				id := anyID(t)
				delete(working, id)
				step(removed{id})
			},
			"tick": func(*rapid.T) { step(ticked{}) },
			"key":  func(t *rapid.T) { step(pressed(rapid.IntRange(int(keyboard.Up), int(keyboard.Back)).Draw(t, "key"))) },
			"": func(t *rapid.T) {
				s := m.view(smallScreen)
				for _, scan := range s.Run.Scans {
					if _, in := working[scan.Name]; !in {
						t.Fatalf("shows a result of %s, which has gone", scan.Name)
					}
				}
				for id, busy := range working {
					if busy && s.SafeToRemove {
						t.Fatalf("says safe to remove while %s is at work", id)
					}
				}
			},
		})
	})
}

func TestResultsShowBeforeTheyAreSaved(t *testing.T) {
	done := success("a", 2)
	m := afterAll(readyMachine(), inserted{"a"}, scored{"a", Outcome{Rows: done.outcome.Rows}})
	if s := m.view(smallScreen); s.Screen != display.Results || len(s.Run.Scans) != 2 || !s.Run.Unfinished || s.SafeToRemove {
		t.Errorf("before saving the screen is %+v", s)
	}
	if s := m.after(removed{"a"}).view(smallScreen); s.Fault != pulledFault {
		t.Errorf("after a pull the screen is %+v", s)
	}
	if s := afterAll(m, pressed(keyboard.Enter), done).view(smallScreen); s.row == nil || s.Run.Unfinished || !s.SafeToRemove {
		t.Errorf("saving left the open page as %+v", s)
	}
}
