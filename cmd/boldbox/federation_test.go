package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/boldbox/boldbox/internal/appliance/firmware"
	"github.com/boldbox/boldbox/modelpack/keys"
)

// eventually is "eventually PATTERN ARGS...". It runs boldbox until its output matches.
func eventually(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		_ = ts.Exec("boldbox", args[1:]...) // a refusal may be what is awaited
		if pattern.MatchString(ts.ReadFile("stdout") + ts.ReadFile("stderr")) {
			return
		}
	}
	ts.Fatalf("no output matched %v", pattern)
}

// readEnv is "readenv NAME FILE". It waits for the file, and sets a variable to its text.
func readEnv(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[1])); err == nil {
			break
		}
	}
	ts.Setenv(args[0], ts.ReadFile(args[1]))
}

// deal is "deal NAMES...". It shares the rows of $LABELS among the tables NAME.csv.
func deal(ts *testscript.TestScript, _ bool, names []string) {
	lines := strings.Split(strings.TrimSpace(ts.ReadFile(ts.Getenv("LABELS"))), "\n")
	header, rows := lines[0], lines[1:]
	for i, name := range names {
		share := rows[i*len(rows)/len(names) : (i+1)*len(rows)/len(names)]
		ts.Check(os.WriteFile(ts.MkAbs(name+".csv"), fmt.Appendf(nil, "%s\n%s\n", header, strings.Join(share, "\n")), 0o644))
	}
}

// sealFirmware is "seal FILE". It signs a few bytes as firmware, since a real build takes minutes.
func sealFirmware(ts *testscript.TestScript, _ bool, args []string) {
	ring, err := keys.Open(ts.Getenv("BOLDBOX_HOME"))
	ts.Check(err)
	data, err := firmware.Seal(firmware.Release{Version: "v9", Serial: 9, TrialSeconds: 1}, []byte("root"), ring.Owner)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), data, 0o644))
}
