package display

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	"github.com/boldbox/boldbox/modelpack"
)

// longTarget has as many characters as a target may.
const longTarget = "major recurrent migraine"

// states returns an example of every screen, by name. All figures are made up.
func states() map[string]State {
	base := State{
		Site: "Riverside Clinic", Version: "v1.2.0",
		Packs: []Pack{{Name: "abide-cc200", Atlas: "cc200", Reads: modelpack.Exports, Subjects: 871, Accuracy: 0.7, AUC: 0.77}},
	}
	all := map[string]State{}
	add := func(name string, screen Screen, change func(*State)) {
		s := base
		s.Screen = screen
		change(&s)
		all[name] = s
	}
	add("starting", Starting, func(*State) {})
	add("ready", Ready, func(s *State) { s.Sensor = Status{Health: Healthy, Text: "INA219 at 0x40"} })
	add("ready-packs", Ready, func(s *State) {
		s.Uplink = Status{Health: Failing, Text: "coordinator unreachable"}
		s.Packs = append(s.Packs, Pack{Name: "demo", Atlas: "simulated-64", Accuracy: 0.81, Simulated: true}, Pack{Name: "pilot", Atlas: "aal"})
	})
	add("looking", Working, func(s *State) { s.Progress.Step = "Looking for scans" })
	add("working", Working, func(s *State) { s.Progress = Progress{Done: 37, Total: 104, File: "visit-2/sub-0037_rois_cc200.1D"} })
	add("results", Results, func(s *State) { s.Run, s.SafeToRemove = exampleRun(24, 2), true })
	add("saving", Results, func(s *State) {
		s.Run, s.Progress = exampleRun(3, 1), Progress{Step: "Working out checksums", Done: 1200, Total: 4000}
		s.Run.Unfinished = true
	})
	add("not-saved", Results, func(s *State) {
		s.Run, s.SafeToRemove = exampleRun(3, 1), true
		s.Run.SavedTo, s.Run.NotSaved, s.Run.Joules = "", "the stick is full", 0
		s.Packs = []Pack{{Name: "demo", Simulated: true}}
	})
	add("refused", Results, func(s *State) { s.Run, s.SafeToRemove = exampleRun(0, 3), true })
	add("names", Results, func(s *State) {
		s.Run = exampleRun(6, 0)
		for i, name := range []string{
			"被験者_山田_安静時.1D", "Иванов_Ελένη_Mu\u0308ller.csv", "환자_03_مريض_נבדק.1D",
			"a\x00b\x1b[2J\n\u202ec\xff😀.1D", "受试者_第二次扫描.npy", strings.Repeat("long/folder/", 30) + "sub-0042.1D",
		} {
			s.Run.Scans[i].Name = name
		}
	})
	installed := Notice{Healthy, "New model installed", "The pack abide-cc200 passed its self-test, and scored the scans on this stick."}
	add("notices", Results, func(s *State) {
		s.SafeToRemove, s.Notices = true, []Notice{installed, {Failing, "A pack was refused", "it is older than the installed one"}}
	})
	add("ready-card", Ready, func(s *State) {
		s.Card = Status{Health: Failing, Text: "its store is damaged, so new packs are not kept. Scoring still works."}
	})
	add("mixed", Results, func(s *State) {
		s.Packs = append(s.Packs, Pack{Name: "demo", Simulated: true})
		s.Run, s.SafeToRemove, s.Notices = exampleRun(12, 0), true, []Notice{installed}
		s.Run.NamePacks, s.Run.Scans[2].Pack = true, s.Packs[1]
		s.Selected, s.Selecting, s.Keyboard = 1, true, true
	})
	regions := []Region{{"Left Precuneus", 1}, {"Right Thalamus", -0.8}, {"Left Insula", 0.6}, {"Right Putamen", 0.5}, {"Vermis", -0.2}}
	add("detail", Results, func(s *State) {
		s.Run, s.SafeToRemove, s.Selected, s.Keyboard = exampleRun(24, 2), true, 1, true
		s.Run.ScanEnergy = Energy{0.0412, 0.0015}
		s.Detail = &Detail{
			Record: "This call was right for 231 of 300 held-out scans (77%).", TimePoints: 196, Regions: regions,
			Connectome: image.NewGray(image.Rect(0, 0, 200, 200)), Brain: image.NewGray(image.Rect(0, 0, 500, 200)),
		}
	})
	motion := make([]float32, 360)
	for i := range motion {
		motion[i] = 0.05 + 0.02*float32(i*i%7)
	}
	motion[90], motion[91], motion[250] = 0.9, 0.6, 0.7
	add("people", Results, func(s *State) {
		s.Run, s.SafeToRemove = exampleRun(5, 0), true
		for i := range s.Run.Scans {
			scan := &s.Run.Scans[i]
			scan.Name, scan.Runs, scan.Minutes, scan.MeanMotion = fmt.Sprintf("sub-%04d", i+1), 1+i%2, 5.8*float64(1+i%2), 0.09+0.02*float64(i)
		}
		s.Run.Scans[1].NotValidated = true
		s.Run.Scans[1].Note = modelpack.NotValidatedNote + "; 3 volumes left out"
	})
	add("detail-motion", Results, func(s *State) {
		*s = all["detail"]
		s.Run, s.Detail = all["people"].Run, new(*s.Detail)
		s.Detail.Motion, s.Detail.Record = motion, "Not yet validated for scans prepared this way, so how often it is right is unknown."
	})
	add("detail-energy", Results, func(s *State) {
		*s = all["detail-motion"]
		s.Detail = new(*s.Detail)
		for _, name := range []string{"scan", "reading", "features", "network"} {
			s.Detail.Stages = append(s.Detail.Stages, Stage{name, "41.2 ± 1.5 mJ", "12.04 ± 0.52 mJ"})
		}
	})
	add("results-energy", Results, func(s *State) {
		s.Run, s.SafeToRemove = exampleRun(4, 0), true
		s.Run.ScanEnergy = Energy{0.0412, 0.0015}
	})
	add("ready-discarded", Ready, func(s *State) { s.Sensor = Status{Failing, "the processor was slowed", "10 windows discarded"} })
	add("detail-vector", Results, func(s *State) {
		s.Run, s.SafeToRemove = exampleRun(1, 0), true
		s.Run.NotSaved = "the stick is read-only"
		s.Detail = &Detail{Regions: regions, Missing: "None for a feature vector."}
	})
	add("detail-dropped", Results, func(s *State) {
		s.Run, s.Selected, s.Detail = exampleRun(5, 0), 4, &Detail{Missing: "Too many scans to keep pictures of all."}
	})
	cohort := Cohort{Scans: 84, Cases: 39, Atlas: "cc200"}
	terms := "only as part of a sum over at least 3 sites"
	add("training-waiting", TakingPart, func(s *State) {
		s.Cohort, s.Training, s.SafeToRemove = cohort, Training{Terms: terms}, true
		s.Cohort.LeftOut = "left out, not in the table (2): sub-0085_rois_cc200.1D, sub-0086_rois_cc200.1D"
		s.Uplink = Status{Health: Failing, Text: "connection refused", Note: "offline"}
	})
	add("training", TakingPart, func(s *State) {
		s.Cohort, s.Uplink, s.SafeToRemove = cohort, Status{Health: Healthy, Text: "connected"}, true
		s.Training = Training{Step: "round 12 of 40", Sharing: "a model update", Terms: terms, Budget: "1.20 spent of ε = 8"}
	})
	add("training-declined", TakingPart, func(s *State) {
		s.Cohort, s.Uplink, s.SafeToRemove = cohort, Status{Health: Healthy, Text: "connected"}, true
		s.Training = Training{Step: "not in the last step: it failed a check", Terms: terms, Fault: true,
			Finding: "on 84 subjects here, first has AUC 0.262 (0.167–0.385), clearly worse than chance: check that the label table's groups are not swapped"}
	})
	add("training-ended", TakingPart, func(s *State) {
		s.Cohort, s.Uplink, s.SafeToRemove = cohort, Status{Health: Healthy, Text: "connected"}, true
		s.Training = Training{Terms: terms, Outcome: "run 2 has finished", Pack: "this site now runs the new pack, joint", JustEnded: true}
	})
	add("training-stopped", TakingPart, func(s *State) {
		s.Cohort, s.Uplink, s.SafeToRemove = cohort, Status{Health: Healthy, Text: "connected"}, true
		s.Training = Training{Terms: terms, Outcome: "run 2 was stopped by the coordinator", Pack: "no pack was made", JustEnded: true,
			Budget: "1.20 spent of ε = 8", Finding: "on 84 subjects here, first has AUC 0.762 (0.667–0.885)"}
	})
	add("training-results", Results, func(s *State) { s.Run, s.Cohort, s.SafeToRemove = exampleRun(3, 0), cohort, true })
	for name, from := range map[string]string{"target-results": "results", "target-detail": "detail", "target-training": "training", "targets": "results"} {
		s := all[from]
		s.Run, s.Cohort.Target = exampleRun(6, 0), longTarget
		for i := range s.Run.Scans {
			s.Run.Scans[i].Target = longTarget
			if name == "targets" && (i == 0 || i > 3) {
				s.Run.Scans[i].Target = "ADHD"
			}
		}
		all[name] = s
	}
	add("empty", Results, func(s *State) { s.SafeToRemove = true })
	add("fault", Faulted, func(s *State) {
		s.SafeToRemove = true
		s.Fault = Fault{
			Title: "This stick cannot be read", Detail: "It is formatted as NTFS.",
			Action: "Copy your files off it, format it as exFAT or FAT32, copy the scans back and insert it again.",
		}
	})
	return all
}

func exampleRun(scans, refused int) Run {
	run := Run{SavedTo: "boldbox-results/run-0003", Duration: 2400 * time.Millisecond, Joules: 11.3}
	for i := range scans {
		scan := Scan{
			Name: fmt.Sprintf("sub-%04d_rois_cc200.1D", i+1), Low: 0.4, High: 0.6, Pack: Pack{Name: "abide-cc200"},
			Probability: []float64{0.23, 0.81, 0.52, 0.08, 0.67, 0.36, 0.44, 0.995, 0.29}[i%9],
		}
		if scan.Probability < scan.Low {
			scan.Call = modelpack.Control
		} else if scan.Probability > scan.High {
			scan.Call = modelpack.Case
		}
		if i%9 == 4 {
			scan.Note = "no signal in 2 of 200 regions (17 102)"
		}
		run.Scans = append(run.Scans, scan)
	}
	causes := []string{
		"it has 116 regions, but the pack was trained on the cc200 atlas, which has 200; extract the time series again with that atlas",
		"line 88 has 143 values where earlier lines have 200, so the file may be cut short",
	}
	for i := range refused {
		run.Refused = append(run.Refused, Refusal{fmt.Sprintf("old/sub-%04d_rois_aal.1D", 900+i), causes[i%2]})
	}
	return run
}

// crowded fills every field of s with text, and every figure with a wide one.
func crowded(s State, text string) State {
	s.Site, s.Version = text, text
	pack := Pack{Name: text, Atlas: text, Subjects: 1e6, Accuracy: 1, AUC: 1}
	s.Packs = []Pack{pack, pack, pack, pack, {Simulated: true}}
	s.Uplink.Text, s.Sensor.Text = text, text
	s.Progress = Progress{Step: text, File: text, Done: 99999, Total: 100000}
	s.Cohort.Atlas, s.Cohort.LeftOut, s.Training = text, text, Training{text, text, text, text, text, true, text, text, true}
	s.Fault, s.Card.Text = Fault{text, text, text}, text
	s.Notices = slices.Repeat([]Notice{{Failing, text, text}}, 3*len(s.Notices))
	if s.Detail != nil {
		s.Detail = new(*s.Detail)
		s.Detail.Record, s.Detail.Missing = text, text
		s.Detail.Regions = slices.Repeat([]Region{{text, 1}}, 2*len(s.Detail.Regions))
	}
	namePacks := s.Run.NamePacks
	s.Run = exampleRun(len(s.Run.Scans), len(s.Run.Refused))
	s.Run.NamePacks, s.Run.ScanEnergy = namePacks, Energy{0.9999, 0.00001}
	s.Run.SavedTo, s.Run.Duration, s.Run.Joules = text, 100*time.Minute, 36000
	for i := range s.Run.Scans {
		s.Run.Scans[i].Name, s.Run.Scans[i].Note, s.Run.Scans[i].Pack = text, text, pack
	}
	for i := range s.Run.Refused {
		s.Run.Refused[i] = Refusal{text, text}
	}
	return s
}
