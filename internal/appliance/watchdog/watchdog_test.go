package watchdog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

func TestSilenceIsAnsweredStepByStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "heart")
		heart, err := NewHeart(path)
		if err != nil {
			t.Fatal(err)
		}
		defer heart.file.Close()
		go func() {
			time.Sleep(time.Second / 2)
			for range 20 {
				time.Sleep(50 * time.Second) // slow, but alive
				heart.Beat()
			}
			time.Sleep(62 * time.Second) // restarted after the first signal
			heart.Beat()
		}()
		start := time.Now()
		var got []string
		Watch(path, func(pid int, s syscall.Signal) {
			got = append(got, fmt.Sprint(time.Since(start).Seconds(), s, pid == os.Getpid()))
		})
		want := []string{"1061 quit true", "1123 quit true", "1128 killed true"}
		if !slices.Equal(got, want) || time.Since(start) != 1183*time.Second {
			t.Errorf("sent %q, and gave up after %v", got, time.Since(start))
		}
	})
}

func TestNobodyIsSignalledBeforeTheFirstBeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		Watch(filepath.Join(t.TempDir(), "heart"), func(pid int, _ syscall.Signal) { t.Errorf("signalled %d", pid) })
	})
}
