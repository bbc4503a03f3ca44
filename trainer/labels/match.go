package labels

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/boldbox/boldbox/internal/filename"
)

// NoRow is the row of a scan that is not in the table.
const NoRow = -1

// A number with fewer digits than this may as well count runs or sites as subjects.
const distinctiveDigits = 4

// maxWords bounds the words of a name in which an id is sought.
const maxWords = 40

var (
	// A suffix says how a scan was made or saved, not whose it is.
	suffix      = regexp.MustCompile(`rois_[a-z0-9]+|(_\d{3})?\.net(ts|cc)$|\(\d+\)|(\.(1d|txt|csv|tsv|npy|npz|mat|nii|gz|ptseries|pconn))+$`)
	floatID     = regexp.MustCompile(`^(\d+)[.,]0+$`)
	exponentID  = regexp.MustCompile(`^\d[.,]\d+e\+\d\d$`) // as np.savetxt writes every number
	wordPattern = regexp.MustCompile(`[0-9]+|[\pL\pM]+`)
	visitFolder = regexp.MustCompile(`^(ses-.*|(ses|session|run|visit|wave|timepoint|rest)[-_ ]?\d*|func)$`)
	bidsSubject = regexp.MustCompile(`(?:^|_)sub-([a-z0-9+]+)(?:_|$)`)

	subjectWords = []string{"sub", "subj", "subject"}
	// The number after one of these words is not an id.
	counterWords = []string{
		"ses", "session", "run", "visit", "wave", "timepoint", "echo", "site", "rest", "copy", "row", "condition",
		"res", "mni", "cc", "aal", "schaefer", "dosenbach",
	}
)

// A word is a run of letters or of digits.
type word struct {
	text    string // in lower case, without leading zeros
	digits  int    // as written; zero for letters
	counter bool   // it numbers a run, a site or the like
	glued   bool   // the next word follows without a separator
}

func stem(name string) string {
	return suffix.ReplaceAllString(strings.ToLower(norm.NFKC.String(asLetters(name))), "")
}

// asLetters turns the bytes of a name that are not UTF-8 into letters, so that
// the 9 of "caf%E9" is not taken for an id. Latin-1's letters become themselves,
// and match a table that spells them properly.
func asLetters(name string) string {
	for raw := filename.Raw(name); raw != name; raw = filename.Raw(name) {
		name = raw // a file that boldbox has named after another is escaped twice
	}
	if utf8.ValidString(name) {
		return name
	}
	const spareLetters = 0xA000 // Yi syllables, which have no case and no other form
	var letters strings.Builder
	for i, r := range name {
		if r == utf8.RuneError {
			if r = rune(name[i]); r < 'À' || !unicode.IsLetter(r) {
				r += spareLetters
			}
		}
		letters.WriteRune(r)
	}
	return letters.String()
}

func words(name string) []word {
	if name = stem(name); exponentID.MatchString(name) {
		value, _ := number(name)
		name = strconv.FormatFloat(value, 'f', -1, 64)
	}
	name = floatID.ReplaceAllString(name, "$1")
	var list []word
	end := -1
	for i, at := range wordPattern.FindAllStringIndex(name, maxWords) {
		w := word{text: name[at[0]:at[1]]}
		if unicode.IsDigit(rune(w.text[0])) {
			w.digits = len(w.text)
			w.text = strings.TrimLeft(w.text[:w.digits-1], "0") + w.text[w.digits-1:]
			w.counter = i > 0 && len(w.text) < distinctiveDigits && slices.Contains(counterWords, list[i-1].text)
		}
		if at[0] == end {
			list[i-1].glued = true
		}
		list, end = append(list, w), at[1]
	}
	return list
}

// key is the same for all ways of writing one id: 7, 007 and sub-07; p7 and P-07.
func key(list []word) string {
	if len(list) > 1 && slices.Contains(subjectWords, list[0].text) {
		list = list[1:]
	}
	var b strings.Builder
	for i, w := range list {
		if i > 0 && w.digits > 0 && list[i-1].digits > 0 {
			b.WriteByte('-')
		}
		b.WriteString(w.text)
	}
	return b.String()
}

func idKey(id string) string { return key(words(id)) }

func baseName(file string) string { return file[strings.LastIndexAny(file, `/\`)+1:] }

func fileKey(file string) string { return idKey(baseName(file)) }

// An index maps keys to rows.
type index map[string]int

// A match is an id found in a name.
type match struct {
	row      int
	short    bool   // it is a small number, which many studies use
	doubtful bool   // short, and beside another number that may be the id
	prefix   string // the words before a short id, which may be part of it
}

// find returns the one id that a scan's path holds, or a match of NoRow.
func (x index) find(name string, id func(row int) string) (match, error) {
	matches := x.inPath(name)
	if len(matches) == 0 {
		return match{row: NoRow}, nil
	}
	sure := slices.DeleteFunc(slices.Clone(matches), func(m match) bool { return m.doubtful })
	if len(sure) > 0 && !slices.ContainsFunc(sure, func(m match) bool { return m.row != sure[0].row }) {
		return sure[0], nil
	}
	var ids []string
	for _, m := range matches {
		ids = append(ids, id(m.row))
	}
	return match{}, fmt.Errorf("cannot tell whose scan %q is (%s or another): %s", name, quoted(ids), renameAdvice)
}

const renameAdvice = `give each person an id of their own and name their files by it, as in sub-07.1D, or add a column "file" to the table`

func (x index) inPath(name string) []match {
	folders, base := path.Split(name)
	list := words(base)
	if label := bidsSubject.FindStringSubmatch(stem(base)); label != nil {
		// A BIDS label is the whole id, unless the table has more of the name.
		for _, id := range []string{base, label[1]} {
			if row, ok := x[idKey(id)]; ok {
				return []match{{row: row, short: bareNumber(words(label[1]))}}
			}
		}
		if strings.Contains(label[1], "+") { // prepare joins the words of a file's name so
			return x.inWords(words(label[1]))
		}
		return nil
	}
	matches := x.inWords(list)
	numbered := slices.ContainsFunc(list, func(w word) bool { return w.digits > 0 && !w.counter })
	for folder := range strings.SplitSeq(folders, "/") {
		if row, ok := x[idKey(folder)]; ok {
			short := bareNumber(words(folder))
			matches = append(matches, match{row: row, short: short, doubtful: short && numbered})
		}
	}
	return matches
}

// place returns a scan's folders, without those that name its subject or its visit.
func place(name, id string) string {
	folders := strings.Split(strings.ToLower(path.Dir(name)), "/")
	return path.Join(slices.DeleteFunc(folders, func(folder string) bool {
		return idKey(folder) == idKey(id) || visitFolder.MatchString(folder)
	})...)
}

func bareNumber(list []word) bool {
	return len(list) == 1 && list[0].digits > 0 && len(list[0].text) < distinctiveDigits
}

// inWords returns the runs of words that are ids, but for those within a longer one.
func (x index) inWords(list []word) []match {
	var matches []match
	reached := 0
	for from := range list {
		for to := len(list); to > max(from, reached); to-- {
			row, ok := x[key(list[from:to])]
			if !ok || list[from].counter || list[to-1].glued {
				continue
			}
			m := match{row: row}
			if bareNumber(list[from:to]) {
				m.short, m.prefix = true, key(list[:from])
				m.doubtful = slices.ContainsFunc(slices.Concat(list[:from], list[to:]), func(w word) bool {
					return !w.counter && w.digits >= list[from].digits
				})
			}
			matches, reached = append(matches, m), to
		}
	}
	return matches
}

// Join returns the row of each scan, or [NoRow]. A name is a slash-separated
// path. If a name could be of more than one subject, Join fails.
func (t *Table) Join(names []string) ([]int, error) {
	rows := make([]int, len(names))
	type sighting struct{ name, context string }
	first := map[int]sighting{}
	for i, name := range names {
		m, err := t.find(name)
		if err != nil {
			return nil, err
		}
		if rows[i] = t.rowOfVisit(m.row, name); !m.short {
			continue
		}
		// Neither asd_01 and control_01, nor north/01 and south/01, are two sessions of subject 1.
		this := sighting{name, path.Join(place(name, t.id(m.row)), m.prefix)}
		if other, ok := first[m.row]; !ok {
			first[m.row] = this
		} else if other.context != this.context {
			return nil, fmt.Errorf("%q and %q both fit the id %q, but may be of two people: %s", other.name, name, t.id(m.row), renameAdvice)
		}
	}
	return rows, nil
}

func (t *Table) id(row int) string { return t.Rows[row].ID }

func (t *Table) find(name string) (match, error) {
	if row, ok := t.files[fileKey(name)]; ok && row != NoRow {
		return match{row: row}, nil
	}
	m, err := t.ids.find(name, t.id)
	if err != nil || m.row == NoRow || t.Rows[m.row].file == "" {
		return m, err
	}
	// The row names another file. Its id counts only if ids are what files are named by.
	own := t.ids.inPath(strings.ReplaceAll(t.Rows[m.row].file, `\`, "/"))
	if !slices.ContainsFunc(own, func(o match) bool { return o.row == m.row }) {
		return match{row: NoRow}, nil
	}
	return m, nil
}
