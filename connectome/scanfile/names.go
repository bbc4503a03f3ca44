package scanfile

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/boldbox/boldbox/connectome"
)

// These stand before a number that counts regions, and one that counts anything.
var (
	regionPrefixes = setOf("roi region parcel node label mean nzmean")
	countPrefixes  = setOf("v x c col column var field unnamed t tp tr time timepoint vol volume frame")
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// canonical puts a name in lower case, with one _ for whatever parts its words.
func canonical(name string) string {
	apart := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	if name = strings.ToLower(strings.TrimFunc(name, apart)); !strings.ContainsFunc(name, apart) {
		return name
	}
	return strings.Join(strings.FieldsFunc(name, apart), "_")
}

// numbering reads names such as #2001 or ROI_7. It returns nil unless all share their prefix.
func numbering(names []string) (prefix string, numbers []int) {
	numbers = make([]int, len(names))
	for i, name := range names {
		name = strings.TrimSuffix(name, ".0")
		start := strings.TrimRight(name, "0123456789")
		if i == 0 {
			prefix = start
		}
		var err error
		if numbers[i], err = strconv.Atoi(name[len(start):]); err != nil || !strings.EqualFold(start, prefix) {
			return "", nil
		}
	}
	return prefix, numbers
}

// countedOrder returns where each of 0 to n-1, or of 1 to n, stands. It returns nil for other numbers.
func countedOrder(numbers []int) []int {
	if len(numbers) == 0 {
		return nil
	}
	first := min(slices.Min(numbers), 1)
	order := slices.Repeat([]int{absent}, len(numbers))
	for i, n := range numbers {
		if n -= first; first < 0 || n >= len(order) || order[n] != absent {
			return nil
		}
		order[n] = i
	}
	return order
}

// numberedOrder undoes such as the alphabetical order f1, f10, f2. It returns nil if there is nothing to undo.
func numberedOrder(names []string) []int {
	_, numbers := numbering(names)
	if slices.IsSorted(numbers) {
		return nil
	}
	return countedOrder(numbers)
}

// isIndex says whether numbers count, time or label something, as no signal does.
func isIndex(values []float64, atlas *connectome.Atlas) bool {
	const unmistakable = 8
	if len(values) < 3 {
		return false
	}
	if len(values) >= unmistakable && isRamp(values) {
		return true
	}
	var numbers []int
	for _, v := range values {
		if v != math.Trunc(v) || v < 0 || v > math.MaxInt32 {
			return false
		}
		numbers = append(numbers, int(v))
	}
	rising := slices.IsSorted(numbers) && len(slices.Compact(slices.Clone(numbers))) == len(numbers)
	return countedOrder(numbers) != nil || rising && len(values) >= unmistakable || atlas != nil && labelOrder(numbers, atlas) != nil
}

func isRamp(values []float64) bool {
	step := (values[len(values)-1] - values[0]) / float64(len(values)-1)
	for i, v := range values {
		if !(math.Abs(v-values[0]-float64(i)*step) < step/20) {
			return false
		}
	}
	return true
}

// namesRegions says whether the names could not be those of time points.
func namesRegions(names []string) bool {
	prefix, numbers := numbering(names)
	if numbers != nil {
		return strings.HasPrefix(prefix, "#") || regionPrefixes[canonical(prefix)]
	}
	return !slices.ContainsFunc(names, func(name string) bool {
		name = canonical(name)
		return !strings.ContainsFunc(name, unicode.IsLetter) || countPrefixes[strings.TrimRight(name, "0123456789_")]
	})
}

func areLabels(names []string, atlas *connectome.Atlas) bool {
	prefix, numbers := numbering(names)
	return prefix == "" && labelOrder(numbers, atlas) != nil
}

func labelOrder(labels []int, atlas *connectome.Atlas) []int {
	return matchOrder(labels, atlas, func(region connectome.Region) int { return region.Label })
}

// matchOrder returns where each of the atlas's regions stands among the keys, or
// nil. Regions that share a name can be matched only in the atlas's own order.
func matchOrder[K comparable](keys []K, atlas *connectome.Atlas, keyOf func(connectome.Region) K) []int {
	if len(keys) != len(atlas.Regions) {
		return nil
	}
	order := make([]int, len(keys))
	inOrder := true
	for i, region := range atlas.Regions {
		order[i], inOrder = i, inOrder && keyOf(region) == keys[i]
	}
	if inOrder {
		return order
	}
	position := make(map[K]int, len(keys))
	for i, key := range keys {
		position[key] = i
	}
	for i, region := range atlas.Regions {
		var found bool
		if order[i], found = position[keyOf(region)]; !found {
			return nil
		}
		delete(position, keyOf(region))
	}
	return order
}

// isCount recognises 0, 1, 2 and V1, V2, V3, which only number what is stored.
func isCount(names []string) bool {
	_, numbers := numbering(names)
	return slices.IsSorted(numbers) && countedOrder(numbers) != nil
}

// tellingHeaders drops headers that say the same of every column, such as units, and
// plain counts if any other says more.
func tellingHeaders(headers [][]string) [][]string {
	headers = slices.DeleteFunc(headers, func(names []string) bool { return slices.Min(names) == slices.Max(names) })
	if telling := slices.DeleteFunc(slices.Clone(headers), isCount); len(telling) > 0 {
		return telling
	}
	return headers[max(0, len(headers)-1):]
}

// regionOrder returns where each of the atlas's regions is stored, or nil if
// they are in order, and their names in the atlas's order.
func regionOrder(headers [][]string, atlas *connectome.Atlas) (order []int, names []string, err error) {
	if headers = tellingHeaders(headers); len(headers) == 0 {
		return nil, nil, nil
	} else if atlas == nil {
		return nil, headers[len(headers)-1], nil
	}
	for _, header := range headers {
		switch found := headerOrder(header, atlas); {
		case found == nil:
		case order != nil && !slices.Equal(found, order):
			return nil, nil, errors.New("two headers put the regions in different orders")
		default:
			order, names = found, header
		}
	}
	if order == nil {
		return nil, nil, foreignHeader(headers[len(headers)-1], atlas)
	}
	if slices.IsSorted(order) {
		return nil, names, nil
	}
	ordered := make([]string, len(order))
	for i, from := range order {
		ordered[i] = names[from]
	}
	return order, ordered, nil
}

// headerOrder matches a header to the atlas by label, by name or by position.
func headerOrder(header []string, atlas *connectome.Atlas) []int {
	_, numbers := numbering(header)
	if order := labelOrder(numbers, atlas); order != nil {
		return order
	}
	names := make([]string, len(header))
	for i, name := range header {
		names[i] = canonical(name)
	}
	if order := matchOrder(names, atlas, func(region connectome.Region) string { return canonical(region.Name) }); order != nil {
		return order
	}
	return countedOrder(numbers)
}

// foreignHeader names a column that the atlas lacks.
func foreignHeader(header []string, atlas *connectome.Atlas) error {
	known := map[string]bool{}
	for _, region := range atlas.Regions {
		known[canonical(region.Name)], known[strconv.Itoa(region.Label)] = true, true
	}
	prefix, _ := numbering(header)
	for _, name := range header {
		if !known[canonical(name)] && !known[strings.TrimPrefix(name, prefix)] {
			return fmt.Errorf("atlas %s has no region %.40q: the scan seems to be of another atlas", atlas.Name, name)
		}
	}
	return fmt.Errorf("a region is named twice, so the regions cannot be matched to atlas %s", atlas.Name)
}
