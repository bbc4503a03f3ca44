package main

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/boldbox/boldbox/internal/hwtest/need"
	"github.com/boldbox/boldbox/internal/trainer/fetch"
)

const top = "../.."

func readPage(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob(top + "/docs/*.md")
	if err != nil || pages == nil {
		t.Fatal("found no manual: ", err)
	}
	return append(pages, top+"/README.md")
}

// shownCommands returns the lines of a page that begin with the program's name, without their comments.
func shownCommands(page string) (lines []string) {
	joined := regexp.MustCompile(` \\\n\s*`).ReplaceAllString(page, " ")
	for _, block := range regexp.MustCompile("(?ms)^```sh$.*?^```$|^    +[^\n]*").FindAllString(joined, -1) {
		for _, match := range regexp.MustCompile(`(?m)^ *(boldbox [^#\n]*)`).FindAllStringSubmatch(block, -1) {
			lines = append(lines, strings.TrimSpace(match[1]))
		}
	}
	return lines
}

// TestTheREADMEsCommandsRun gives them a simulated ABIDE on loopback.
func TestTheREADMEsCommandsRun(t *testing.T) {
	scans := "mirror/" + filepath.ToSlash(fetch.Set{Pipeline: "cpac", Strategy: "filt_noglobal", Atlas: "cc200"}.Dir())
	asScript := strings.NewReplacer(`"`, `'`, "NEW_SCANS", scans, "SCANS", scans, "TABLE", "mirror/$TABLE",
		"fetch ", "fetch --base-url $MIRROR ", " > ", "\ncp stdout ")
	lines := shownCommands(readPage(t, top+"/README.md"))
	run := func(t *testing.T, lines []string, check string) {
		script, dir := "publish cpac filt_noglobal cc200 120\nmv mirror/Resources/cc200_labels.csv mirror/Resources/CC200_ROI_labels.csv\n", t.TempDir()
		for _, line := range lines {
			script += "exec " + asScript.Replace(line) + "\n"
		}
		if err := os.WriteFile(filepath.Join(dir, "readme.txtar"), []byte(script+check), 0o644); err != nil {
			t.Fatal(err)
		}
		runWithMirror(t, dir)
	}
	image := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "boldbox image") })
	t.Run("card", func(t *testing.T) {
		need.CrossBuild(t)
		run(t, lines[:image+1], "exists north.img.gz north.img.gz.sha256\n")
	})
	t.Run("workstation", func(t *testing.T) {
		run(t, slices.Delete(slices.Clone(lines), image, image+1), "stdout AUC\ngrep -count=120 ,ok, results.csv\n")
	})
}

// goSettings lets a script, whose environment is bare, use this machine's Go and its caches.
func goSettings(t *testing.T) []string {
	t.Helper()
	names := []string{"GOCACHE", "GOMODCACHE", "GOPATH", "GOPROXY", "GOTOOLCHAIN"}
	values, err := exec.CommandContext(t.Context(), "go", append([]string{"env"}, names...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	for i, value := range strings.Split(strings.TrimSpace(string(values)), "\n") {
		names[i] += "=" + value
	}
	return names
}

func TestTheManualsCommandsParse(t *testing.T) {
	word := regexp.MustCompile(`"[^"]*"|\S+`)
	for _, page := range manualPages(t) {
		for _, line := range shownCommands(readPage(t, page)) {
			line, _, _ = strings.Cut(line, " > ")
			// Tracing checks commands and flags, and runs nothing.
			trace, err := kong.Trace(newParser(t.Context()), word.FindAllString(line, -1)[1:])
			if err != nil || trace.Error != nil && !errors.Is(trace.Error, fs.ErrNotExist) {
				t.Errorf("%s: %s: %v %v", page, line, err, trace.Error)
			}
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, page := range manualPages(t) {
		for _, link := range regexp.MustCompile(`(?:\]\(|src=")([^):"#]*)(#[^)]*)?[)"]`).FindAllStringSubmatch(readPage(t, page), -1) {
			target, anchors := page, []string{""}
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if info, err := os.Stat(target); err == nil && info.IsDir() {
				continue
			}
			for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(readPage(t, target), -1) {
				anchors = append(anchors, "#"+strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(heading[1], "")), " ", "-"))
			}
			if !slices.Contains(anchors, link[2]) {
				t.Errorf("%s: %s has no heading for %s", page, target, link[2])
			}
		}
	}
}
