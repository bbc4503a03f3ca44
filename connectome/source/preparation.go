package source

import (
	"cmp"
	"encoding/json"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/internal/filename"
)

// Only known names are taken for a pipeline, so that a folder's name, which may
// be a patient's, is never recorded.
const pipelines = `(ccs|c-?pac|dparsf|niak|fmriprep|xcp[-_]?d|halfpipe)`

var (
	pipelineInName = regexp.MustCompile(`(?i)(?:^|[/_])` + pipelines + `[/_]`)
	pipelineAlone  = regexp.MustCompile(`(?i)^` + pipelines + `(?:[-_ ]v?\d[\d.]*)?$`)
	// The Preprocessed Connectomes Project has four strategies.
	pcpStrategy = regexp.MustCompile(`(?i)(?:^|[/_])((?:no)?filt_(?:no)?global)[/_.]`)
	// HALFpipe's entity is "feature", and C-PAC's is "reg".
	strategyEntity = regexp.MustCompile(`(?i)_(?:feature|reg)-([a-z0-9]{1,40})[_.][^/]*$`)
)

// At returns the run with its file's path on this computer, so that the folders
// above the one that was searched can say how it was prepared.
func (r Run) At(file string) Run {
	if full, err := filepath.Abs(file); err == nil {
		top := filepath.VolumeName(full) + string(filepath.Separator)
		r.top, r.fullPath = filename.Dir(top), filepath.ToSlash(filename.Text(strings.TrimPrefix(full, top)))
	}
	return r
}

// Preparation returns what the run's name, its folders and its dataset's
// description say of how it was made. What is nearest to the file counts.
func (r Run) Preparation() connectome.Preparation {
	if prepared, _ := r.prepared(); prepared != nil { // reading reports a damaged side file
		return prepared.Preparation
	}
	if r.series != nil {
		return connectome.Preparation{Pipeline: connectome.OwnPipeline}
	}
	full := cmp.Or(r.fullPath, filepath.ToSlash(r.Name))
	p, _ := connectome.NewPreparation(r.pipeline(full), cmp.Or(Innermost(strategyEntity, full), Innermost(pcpStrategy, full))) // the patterns match only valid names
	return p
}

// A lastFolder remembers what a folder said of its runs, which spares the next
// run in it a search of every folder above.
type lastFolder struct {
	top        fs.FS
	dir, shown string
	prepared   connectome.Preparation
}

func (f *lastFolder) preparation(r Run) connectome.Preparation {
	name := "/" + r.base()
	if !reflect.ValueOf(r.top).Comparable() || pipelineInName.MatchString(name) || strategyEntity.MatchString(name) || pcpStrategy.MatchString(name) {
		return r.Preparation()
	}
	if dir, shown := path.Dir(r.fullPath), filepath.Dir(r.Name); f.top != r.top || f.dir != dir || f.shown != shown {
		*f = lastFolder{r.top, dir, shown, r.Preparation()}
	}
	return f.prepared
}

func (r Run) pipeline(full string) string {
	if name := Innermost(pipelineInName, r.base()); name != "" {
		return name
	}
	for dir := path.Dir(full); ; dir = path.Dir(dir) {
		// A dataset that names its maker is not the work of a pipeline further up.
		if makers := r.generatedBy(dir); len(makers) > 0 {
			return Innermost(pipelineAlone, makers[0].Name)
		}
		if name := Innermost(pipelineAlone, path.Base(dir)); name != "" {
			return name
		}
		if dir == path.Dir(dir) {
			return Innermost(pipelineInName, filepath.ToSlash(r.Name))
		}
	}
}

type maker struct{ Name string }

// generatedBy lists the software behind the BIDS dataset in dir, the last to run first.
func (r Run) generatedBy(dir string) []maker {
	if r.top == nil {
		return nil
	}
	file, err := r.top.Open(path.Join(dir, "dataset_description.json"))
	if err != nil {
		return nil
	}
	defer file.Close()
	var description struct {
		GeneratedBy         []maker
		PipelineDescription maker // before BIDS 1.4
	}
	_ = json.NewDecoder(io.LimitReader(file, maxSidecarBytes)).Decode(&description) // a damaged one says nothing
	return slices.DeleteFunc(append(description.GeneratedBy, description.PipelineDescription), func(m maker) bool { return m.Name == "" })
}

// Innermost returns, in lower case, what a pattern's group last matches in a path.
func Innermost(pattern *regexp.Regexp, path string) string {
	matches := pattern.FindAllStringSubmatch(path, -1)
	if matches == nil {
		return ""
	}
	return strings.ToLower(matches[len(matches)-1][1])
}
