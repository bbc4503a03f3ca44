// Package shortlist keeps a list in a message short, however long the input is.
package shortlist

import (
	"fmt"
	"strings"
)

const most = 6

// Join joins the first few items, and counts the rest.
func Join(items []string, separator string) string {
	if len(items) <= most {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:most], separator), separator, len(items)-most)
}
