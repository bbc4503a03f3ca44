package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/internal/trainer/fetch"
	"github.com/boldbox/boldbox/trainer/simulate"
)

// TestTreeTranscripts runs the scripts that need a tree. Their folder mirror/ is served at $MIRROR.
func TestTreeTranscripts(t *testing.T) {
	runWithMirror(t, "testdata/tree")
}

func runWithMirror(t *testing.T, scripts string) {
	settings := goSettings(t)
	testscript.Run(t, testscript.Params{
		Dir: scripts,
		Setup: func(env *testscript.Env) error {
			server := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(env.WorkDir, "mirror"))))
			env.Defer(server.Close)
			env.Setenv("MIRROR", server.URL)
			env.Vars = append(env.Vars, settings...)
			env.Setenv("TABLE", fetch.Table)
			env.Setenv("BOLDBOX_HOME", filepath.Join(env.WorkDir, "home"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"publish": publishSet},
	})
}

// publishSet is "publish PIPELINE STRATEGY ATLAS [SUBJECTS]". It adds 40 simulated
// subjects, or that many, to mirror/. The first 30 keep still.
func publishSet(ts *testscript.TestScript, _ bool, args []string) {
	set, root := fetch.Set{Pipeline: args[0], Strategy: args[1], Atlas: args[2]}, ts.MkAbs("mirror")
	config := simulate.Config{Subjects: 40, Sites: 4, Regions: 16, TimePoints: 80, Effect: 3, Seed: 1}
	if len(args) > 3 {
		_, err := fmt.Sscan(args[3], &config.Subjects)
		ts.Check(err)
	}
	name := set.Atlas
	if name == "dosenbach160" {
		name, config.Regions = "dos160", 161
	}
	study := simulate.New(config)
	atlas := study.Atlas()
	if atlas.Name = name; config.Regions == 161 {
		atlas.Regions[160].Label = 223 // as in the real files
	}
	ts.Check(atlasfile.Write(root, atlas))
	ts.Check(os.MkdirAll(filepath.Join(root, set.Dir()), 0o755))
	table := []byte("SUB_ID,SITE_ID,FILE_ID,DX_GROUP,func_mean_fd\n")
	for i := range config.Subjects {
		id := fmt.Sprintf("simulated_%07d", 50000+i)
		table = fmt.Appendf(table, "%s,%s,%s,%d,%v\n", id, study.Subject(i).Site, id, 1+i%2, float64(i)/100)
		ts.Check(study.WriteScan(filepath.Join(root, set.Dir(), id+"_rois_"+set.Atlas+".1D"), i))
	}
	ts.Check(os.WriteFile(filepath.Join(root, fetch.Table), table, 0o644))
}
