package cohort

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/atlasfile"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/internal/filename"
	"github.com/boldbox/boldbox/internal/shortlist"
)

// A facet is a step of preprocessing that shows in the paths of scans. One
// model cannot learn from scans that differ in any.
type facet struct {
	plural string
	of     func(source.Run) string
	flag   string // that chooses among its values, if any
}

var (
	atlasFacet    = facet{"atlases", func(run source.Run) string { return source.AtlasIn(run.Name) }, "--atlas NAME"}
	pipelineFacet = facet{"pipelines", func(run source.Run) string { return run.Preparation().Pipeline }, ""}
	strategyFacet = facet{"strategies", func(run source.Run) string { return run.Preparation().Strategy }, "--strategy NAME"}
	facets        = []facet{
		atlasFacet, pipelineFacet, strategyFacet,
		{"spaces", func(run source.Run) string { return run.Entity("space") }, ""},
		{"kinds of derivative", func(run source.Run) string { return run.Entity("desc") }, ""},
	}
)

// only returns the one value that the files have, if they have any.
func (l *loader) only(f facet, runs []source.Run) (string, error) {
	example := map[string]string{}
	for _, run := range runs {
		if value := strings.ToLower(f.of(run)); value != "" {
			example[value] = cmp.Or(example[value], run.Name)
		}
	}
	values := slices.Sorted(maps.Keys(example))
	if len(values) > 1 {
		advice := "give the folder that holds just one"
		if f.flag != "" {
			advice = "choose one with " + f.flag
		}
		return "", fmt.Errorf("the scans mix %s (%s), as in %s and %s: %s",
			f.plural, shortlist.Join(values, ", "), example[values[0]], example[values[1]], l.Table.Advise(advice, "keep just one"))
	}
	return strings.Join(values, ""), nil
}

func isImagePath(atlas string) bool { return strings.ContainsAny(atlas, `./\`) }

// onAtlas leaves out the files whose names are of another atlas than the one chosen.
func (l *loader) onAtlas(runs []source.Run) ([]source.Run, error) {
	if isImagePath(l.Atlas) {
		return l.onImage(runs), nil
	} else if l.Atlas == "" {
		return runs, nil
	}
	chosen := slices.DeleteFunc(slices.Clone(runs), func(run source.Run) bool {
		name := source.AtlasIn(run.Name)
		return name != "" && !strings.EqualFold(name, l.Atlas)
	})
	named := func(run source.Run) bool { return source.AtlasIn(run.Name) != "" }
	if i := slices.IndexFunc(runs, named); i >= 0 && !slices.ContainsFunc(chosen, named) {
		return nil, fmt.Errorf("--atlas is %s, but the scans are named for others, such as %s", l.Atlas, source.AtlasIn(runs[i].Name))
	}
	l.leaveOutOtherAtlases(l.Atlas, len(runs)-len(chosen))
	return chosen, nil
}

// atlas finds the scans' atlas, once it has checked that they were all made alike.
func (l *loader) atlas(ctx context.Context, runs []source.Run) (*connectome.Atlas, error) {
	for _, f := range facets {
		if _, err := l.only(f, runs); err != nil {
			return nil, err
		}
	}
	if l.Cohort.Atlas != nil {
		return l.Cohort.Atlas, nil
	}
	if isImagePath(l.Atlas) {
		return l.withNames(atlasfile.Load(l.Atlas))
	}
	name, _ := l.only(atlasFacet, runs)
	name = cmp.Or(strings.ToLower(filename.Valid(l.Atlas)), name, source.AtlasIn(filepath.Base(l.root)))
	if name != "" {
		// The search starts at a scan, since the pipeline's folder may lie below the one given.
		if atlas, err := atlasfile.Find(name, filepath.Join(l.root, filepath.Dir(filename.Raw(runs[0].Name)))); !errors.Is(err, fs.ErrNotExist) {
			return l.withNames(atlas, err)
		}
	}
	return l.numberedAtlas(ctx, name, runs)
}

// onImage is onAtlas for an image. Its name chooses only if some scans have it.
func (l *loader) onImage(runs []source.Run) []source.Run {
	name := atlasfile.Name(l.Atlas)
	named := func(run source.Run) bool { return strings.EqualFold(atlasFacet.of(run), name) }
	if !slices.ContainsFunc(runs, named) {
		return runs
	}
	chosen := slices.DeleteFunc(slices.Clone(runs), func(run source.Run) bool { return atlasFacet.of(run) != "" && !named(run) })
	l.leaveOutOtherAtlases(name, len(runs)-len(chosen))
	return chosen
}

func (l *loader) leaveOutOtherAtlases(name string, count int) {
	if count > 0 {
		l.leaveOut("of another atlas", count, "left out, of another atlas than %s (%d)", name, count)
	}
}

// withNames remarks on an atlas image whose regions have only numbers.
func (l *loader) withNames(atlas *connectome.Atlas, err error) (*connectome.Atlas, error) {
	if err == nil && !slices.ContainsFunc(atlas.Regions, func(r connectome.Region) bool { return r.Name != fmt.Sprint("Region ", r.Label) }) {
		l.remark("no table beside the atlas image lists just its %d labels, so the regions have numbers and no names", len(atlas.Regions))
	}
	return atlas, err
}

// A sample is the shape of a scan as it is stored.
type sample struct {
	columns, rows int
	header        []string
}

// numberedAtlas takes the regions from a few scans, so that one odd file cannot decide.
func (l *loader) numberedAtlas(ctx context.Context, name string, runs []source.Run) (*connectome.Atlas, error) {
	const most = 15
	var samples []sample
	var failure error
	for i := 0; i < len(runs); i += 1 + len(runs)/most {
		if scan, err := new(source.Reader).First(ctx, runs[i]); err != nil {
			failure = cmp.Or(failure, fmt.Errorf("%s: %w", runs[i].Name, err))
		} else if strings.HasSuffix(runs[i].Name, ".netts") { // 3dNetCorr gives each region a row
			samples = append(samples, sample{columns: scan.TimePoints})
		} else {
			samples = append(samples, sample{scan.Regions, scan.TimePoints, scan.RegionNames})
		}
	}
	if len(samples) == 0 {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("no scan in %s can be used (%w)", l.root, failure))
	}
	regions, header := regionsOf(samples, name)
	atlas := connectome.NumberedAtlas(cmp.Or(name, fmt.Sprint("unnamed", regions)), regions, header)
	l.remark("found no atlas image, so the %d regions have no coordinates: give one with --atlas", regions)
	return atlas, atlas.Validate()
}

// regionsOf takes regions to be columns, unless there is no header and either
// the atlas's name or scans of differing length show that they are rows.
func regionsOf(samples []sample, atlas string) (regions int, header []string) {
	columns, sameColumns := commonest(samples, func(s sample) int { return s.columns })
	rows, sameRows := commonest(samples, func(s sample) int { return s.rows })
	if columns.header != nil || rows.rows == 0 {
		return columns.columns, columns.header
	}
	size := strings.TrimLeft(atlas, "abcdefghijklmnopqrstuvwxyz")
	varying := sameRows == len(samples) && len(samples)-sameColumns > 1
	if size == fmt.Sprint(rows.rows) || varying && size != fmt.Sprint(columns.columns) {
		return rows.rows, nil
	}
	return columns.columns, nil
}

func commonest(samples []sample, size func(sample) int) (best sample, count int) {
	counts := map[int]int{}
	for _, s := range samples {
		if counts[size(s)]++; counts[size(s)] > count {
			best, count = s, counts[size(s)]
		}
	}
	return best, count
}
