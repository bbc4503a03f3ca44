package atlasfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boldbox/boldbox/internal/hwtest/allocated"
)

func TestHugeTablesOfNamesTakeLittleMemory(t *testing.T) {
	wide := "1,a" + strings.Repeat(",", 8<<20)
	for name, table := range map[string]string{
		"wide.csv": wide, "wide.txt": wide, "long.txt": strings.Repeat("a\n", 1<<20),
		"large.csv": strings.Repeat("1,a"+strings.Repeat(",", 10_000)+"\n", 500),
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(table), 0o600); err != nil {
			t.Fatal(err)
		}
		allocated.AtMost(t, 64<<20, func() {
			if _, err := readRows(path, 1); err == nil || !strings.Contains(err.Error(), "limit") {
				t.Errorf("%s gave the error %v", name, err)
			}
		})
	}
}
