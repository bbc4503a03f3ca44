package busy

import (
	"context"
	"testing"
	"testing/synctest"
)

func TestIdleWorkWaitsForAllHoldersAndYieldsToTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g Gate
		first, second := g.Hold(), g.Hold()
		started := make(chan context.Context, 1)
		go g.WhenIdle(t.Context(), func(ctx context.Context) {
			started <- ctx
			<-ctx.Done()
		})
		first()
		first() // counts once
		if synctest.Wait(); len(started) > 0 {
			t.Fatal("work began while the gate was held")
		}
		second()
		quiet := <-started
		if quiet.Err() != nil {
			t.Fatal("work was cancelled on an idle gate")
		}
		if g.Hold(); quiet.Err() == nil {
			t.Error("work goes on after Hold")
		}
		ctx, cancel := context.WithCancel(t.Context())
		go cancel()
		g.WhenIdle(ctx, func(context.Context) { t.Error("work ran on a held gate") })
	})
}

func TestWorkIsAloneUntilOtherWorkOverlapsIt(t *testing.T) {
	var g Gate
	release := g.Hold()
	first, endFirst := g.Work()
	if release(); !first() || g.Idle() {
		t.Error("work beside a mere holder is not alone, or does not hold the gate")
	}
	second, endSecond := g.Work()
	endSecond()
	endSecond() // counts once
	if endFirst(); first() || second() || !g.Idle() {
		t.Errorf("after an overlap: alone %t and %t, idle %t", first(), second(), g.Idle())
	}
	if third, _ := g.Work(); !third() {
		t.Error("later work is not alone")
	}
}
