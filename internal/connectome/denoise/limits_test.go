package denoise

import (
	"strings"
	"testing"

	"github.com/boldbox/boldbox/internal/hwtest/allocated"
)

func TestWideRowsTakeLittleMemory(t *testing.T) {
	commas := strings.Repeat(",", 20<<20)
	for _, table := range []string{"csf" + commas, "csf,trans_x\n1" + commas, "0.1\n1" + commas} {
		allocated.AtMost(t, 16<<20, func() {
			if _, err := ReadTable(strings.NewReader(table), nil); err == nil || !strings.Contains(err.Error(), "limit of 4 MiB") {
				t.Errorf("got the error %v", err)
			}
		})
	}
}
