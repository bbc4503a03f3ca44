package appliance

import (
	"errors"
	"io/fs"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/boldbox/boldbox/appliance/stick"
)

func TestTheHeartStopsWithTheScreenButNotWithAStick(t *testing.T) {
	c, _ := fixture(t)
	var beats atomic.Int64
	var stuck atomic.Pointer[chan struct{}]
	c.Heartbeat = func() { beats.Add(1) }
	c.OpenScreen = func() (Screen, error) {
		if release := stuck.Load(); release != nil {
			<-*release
		}
		return nil, fs.ErrNotExist
	}
	running(t, c, func(t *testing.T, p *ports) {
		release := make(chan struct{})
		defer close(release)
		beatsInAMinute := func() int64 {
			p.set(map[string]stick.Stick{"blocked": mountFunc(func() ([]*stick.Volume, error) {
				<-release
				return nil, fs.ErrClosed
			})})
			beats.Store(0)
			time.Sleep(time.Minute)
			return beats.Load()
		}
		if n := beatsInAMinute(); n < 59 {
			t.Errorf("%d beats while a stick blocks", n)
		}
		stuck.Store(&release)
		if n := beatsInAMinute(); n > 0 {
			t.Errorf("%d beats while the painter hangs", n)
		}
	})
}

func TestAStickThatWasInDuringACrashIsLeftAlone(t *testing.T) {
	c, dir := fixture(t)
	done := make(chan Outcome, 2)
	c.CrashMarks, c.Done = t.TempDir(), func(o Outcome) { done <- o }
	afterCrash := t.TempDir()
	running(t, c, func(t *testing.T, p *ports) {
		p.set(map[string]stick.Stick{"sda-1": dir})
		if err := errors.Join((<-done).Err(), os.CopyFS(afterCrash, os.DirFS(c.CrashMarks))); err != nil {
			t.Fatal(err)
		}
	})
	if left := must(os.ReadDir(c.CrashMarks)); len(left) > 0 {
		t.Errorf("an orderly stop left %v", left)
	}
	c.CrashMarks = afterCrash
	running(t, c, func(t *testing.T, p *ports) {
		p.set(map[string]stick.Stick{"sda-1": dir})
		if o := <-done; o.fault() != &crashedFault || len(o.Rows) > 0 {
			t.Errorf("the stick was served: %+v", o)
		}
		p.set(map[string]stick.Stick{"sda-2": dir})
		if err := (<-done).Err(); err != nil {
			t.Errorf("plugged in again: %v", err)
		}
	})
}
