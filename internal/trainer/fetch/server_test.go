package fetch

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
)

const header = "FILE_ID,func_mean_fd,qc_rater_1,qc_anat_rater_2,qc_func_rater_2,qc_anat_rater_3,qc_func_rater_3\n"

const subjects = header + `A_1,0.1,OK,OK,OK,OK,OK
A_2,0.2,OK,maybe,maybe,OK,OK
A_3,0.1,maybe,OK,OK,OK,OK
A_4,,OK,OK,fail,OK,OK
no_filename,0.1,OK,OK,OK,OK,OK
`

var (
	set    = Set{"cpac", "filt_noglobal", "cc200"}
	victim = set.scan("A_1").path
)

// A fault answers a request in the server's place.
type fault func(w http.ResponseWriter, r *http.Request, data []byte)

// A mirror serves a small tree on loopback. A path's faults are used up in turn.
type mirror struct {
	Options
	sync.Mutex
	files  map[string][]byte
	faults map[string][]fault
	ranges map[string][]string // the Range header of each request
}

func newMirror(t *testing.T) *mirror {
	var image bytes.Buffer
	packer := gzip.NewWriter(&image)
	fmt.Fprint(packer, "an image")
	packer.Close()
	m := &mirror{faults: map[string][]fault{}, ranges: map[string][]string{}, files: map[string][]byte{
		Table:                              []byte(subjects),
		"Resources/cc200_roi_atlas.nii.gz": image.Bytes(),
		"Resources/CC200_ROI_labels.csv":   []byte("index,name\n1,a\n"),
	}}
	for i := 1; i <= 4; i++ {
		m.files[set.scan(fmt.Sprint("A_", i)).path] = series(i)
	}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.Options = Options{Dir: filepath.Join(t.TempDir(), "tree"), BaseURL: server.URL + "/", Sets: []Set{set}, Pause: time.Millisecond}
	return m
}

// series has rows of 8 bytes, so half of it looks like a whole scan.
func series(value int) []byte {
	return []byte("#10\t#20\n" + strings.Repeat(fmt.Sprintf("0.%d\t1.5\n", value), 99))
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path, answer := r.URL.Path[1:], fault(serve)
	m.Lock()
	m.ranges[path] = append(m.ranges[path], r.Header.Get("Range"))
	data, found := m.files[path]
	if faults := m.faults[path]; len(faults) > 0 {
		answer, m.faults[path] = faults[0], faults[1:]
	} else if !found {
		answer = status(http.StatusNotFound)
	}
	m.Unlock()
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))
	answer(w, r, data)
}

func serve(w http.ResponseWriter, r *http.Request, data []byte) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(data))
}

func status(code int) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ []byte) { w.WriteHeader(code) }
}

func text(body string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ []byte) { fmt.Fprint(w, body) }
}

func cut(w http.ResponseWriter, _ *http.Request, data []byte) {
	w.Header().Set("Content-Length", fmt.Sprint(len(data)))
	fmt.Fprintf(w, "%s", data[:len(data)/2])
	w.(http.Flusher).Flush()
}

func stall(w http.ResponseWriter, r *http.Request, data []byte) {
	cut(w, r, data)
	<-r.Context().Done()
}

// cutUnsized ends the body by closing the connection.
func cutUnsized(w http.ResponseWriter, _ *http.Request, data []byte) {
	w.Header().Set("Transfer-Encoding", "identity")
	fmt.Fprintf(w, "%s", data[:len(data)/2])
}

func wrongRange(w http.ResponseWriter, r *http.Request, data []byte) {
	r.Header.Set("Range", "bytes=8-")
	serve(w, r, data)
}

func ignoreRange(w http.ResponseWriter, r *http.Request, data []byte) {
	r.Header.Del("Range")
	serve(w, r, data)
}

// run fetches, and checks that whatever has a final name is the server's file.
func (m *mirror) run(t *testing.T) (*Result, error) {
	t.Helper()
	result, err := Run(t.Context(), m.Options)
	m.Lock()
	defer m.Unlock()
	walked := fs.WalkDir(os.DirFS(m.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(path, stagingDir) || path == m.tableName() && path != Table {
			return err
		}
		data, err := os.ReadFile(filepath.Join(m.Dir, path))
		if want, found := m.files[path]; !found || !bytes.Equal(data, want) {
			t.Errorf("%s is not the server's file: %.40q", path, data)
		}
		return err
	})
	if walked != nil {
		t.Error(walked)
	}
	return result, err
}

func (m *mirror) expect(t *testing.T, downloaded, kept, failed int) *Result {
	t.Helper()
	r, err := m.run(t)
	if err != nil || r.Downloaded != downloaded || r.Kept != kept || len(r.Failures) != failed {
		t.Fatalf("got %+v and %v, want %d downloaded, %d kept and %d failed", r, err, downloaded, kept, failed)
	}
	return r
}
