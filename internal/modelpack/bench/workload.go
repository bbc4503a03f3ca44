package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/scanfile"
	"github.com/boldbox/boldbox/modelpack"
)

// TimePoints is the length of the synthetic scan, which is usual for ABIDE.
const TimePoints = 196

// A workload holds one scan as the input of each stage. Every stage has
// succeeded on it once, so the jobs that repeat them cannot fail.
type workload struct {
	pack     *modelpack.Pack
	file     []byte
	scan     *connectome.Scan
	features []float32
}

func newWorkload(pack *modelpack.Pack) (*workload, error) {
	w := &workload{pack: pack, features: make([]float32, connectome.Edges(pack.Recipe.Regions))}
	err := w.synthesise()
	if err == nil {
		w.scan, err = w.read(&scanfile.Reader{Atlas: pack.Atlas})
	}
	if err == nil {
		err = pack.Recipe.NewExtractor().Extract(w.features, w.scan)
	}
	if err != nil {
		return nil, fmt.Errorf("the synthetic scan: %w", err)
	}
	return w, nil
}

// syntheticSeries has regions that share a few signals, as a brain's do, since
// the features' work depends on the spectrum.
func syntheticSeries(regions, timePoints int) *connectome.Scan {
	random, scan := rand.New(rand.NewPCG(13, 13)), &connectome.Scan{Regions: regions, TimePoints: timePoints}
	var networks [7]float64
	for range timePoints {
		global := random.NormFloat64()
		for i := range networks {
			networks[i] = global + random.NormFloat64()
		}
		for i := range regions {
			scan.Values = append(scan.Values, 20*networks[i%len(networks)]+30*random.NormFloat64())
		}
	}
	return scan
}

// synthesise writes a scan as ABIDE's .1D files are written.
func (w *workload) synthesise() error {
	if w.pack.Recipe.Method == connectome.Given {
		var file bytes.Buffer
		err := scanfile.WriteVector(&file, "csv", w.pack.Profile.Features.Mean, w.pack.Recipe.Fingerprint())
		w.file = file.Bytes()
		return err
	}
	regions := w.pack.Atlas.Regions
	cells := make([]string, len(regions))
	for i, region := range regions {
		cells[i] = fmt.Sprint("#", region.Label)
	}
	w.file = fmt.Appendln(nil, strings.Join(cells, "\t"))
	for values := range slices.Chunk(syntheticSeries(len(regions), TimePoints).Values, len(regions)) {
		for i, value := range values {
			cells[i] = strconv.FormatFloat(value, 'f', 6, 64)
		}
		w.file = fmt.Appendln(w.file, strings.Join(cells, "\t"))
	}
	return nil
}

func (w *workload) read(reader *scanfile.Reader) (scan *connectome.Scan, err error) {
	for scan, err = range reader.Read(bytes.NewReader(w.file)) {
		break
	}
	return scan, err
}

func (w *workload) reading() job {
	return job{Row{Stage: Reading, Cores: 1, Bytes: len(w.file)}, func() func() {
		reader := &scanfile.Reader{Atlas: w.pack.Atlas}
		return func() { _, _ = w.read(reader) }
	}}
}

func (w *workload) extraction() job {
	return job{Row{Stage: Features, Cores: 1, Bytes: 4 * len(w.pack.Recipe.Whitener)}, func() func() {
		extractor, features := w.pack.Recipe.NewExtractor(), make([]float32, len(w.features))
		return func() { _ = extractor.Extract(features, w.scan) }
	}}
}

func (w *workload) networks(cores int) (jobs []job) {
	single := dequantise(w.pack.Network)
	half := single.toFloat16()
	for n := 1; n <= max(cores, 1); n++ {
		jobs = append(jobs, w.float(Float32, single, n), w.float(Float16, half, n), w.int8(n))
	}
	return jobs
}

func (w *workload) int8(cores int) job {
	return job{Row{Stage: Network, Precision: Int8, Cores: cores, Bytes: w.pack.Network.Bytes()}, func() func() {
		runner := w.pack.Network.NewRunner()
		return func() { runner.Run(w.features) }
	}}
}

func (w *workload) float(precision string, n *floatNetwork, cores int) job {
	return job{Row{Stage: Network, Precision: precision, Cores: cores, Bytes: n.bytes()}, func() func() {
		runner := n.newRunner()
		return func() { runner.run(w.features) }
	}}
}
