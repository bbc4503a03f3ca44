package display

import (
	"cmp"
	"fmt"

	"github.com/boldbox/boldbox/internal/wording"
)

func (s State) drawTraining(c *canvas, area box) {
	switch {
	case s.SafeToRemove && s.Training.JustEnded:
		c.banner(area.cutBottom(bannerHeight), tick, "The run has ended: you can remove the stick", "Leave it in to take part in the next run too.")
	case s.SafeToRemove:
		c.banner(area.cutBottom(bannerHeight), tick, "To stop taking part, remove the stick", "It is safe to remove at any time. The device then forgets these scans.")
	default:
		c.banner(area.cutBottom(bannerHeight), busy, leaveStickIn, "The screen will say when it is safe to remove.")
	}
	const titleHeight, factHeight = 76, 30
	leftOutHeight := 12.0
	if s.Cohort.LeftOut != "" {
		leftOutHeight = 32
	}
	facts := s.trainingFacts()
	panel := float64(len(facts))*factHeight + 2*gap
	title, findingStyle, findingHeight := "Taking part in training", body, 0.0
	if s.Training.Finding != "" {
		findingHeight = 56
	}
	if s.Training.JustEnded {
		title = "The training run has ended"
	}
	if s.Training.Fault {
		title, findingStyle = "Check the training folder", body.In(yellow)
	}
	b := area.middle(min(area.w, 900), titleHeight+leftOutHeight+panel+gap+findingHeight)
	c.text(b.cutTop(46), headline.Centred(), title)
	c.fitted(b.cutTop(titleHeight-46), body.Centred().In(muted), s.Cohort.describe())
	c.text(b.cutTop(leftOutHeight).inset(0, 4), caption.Centred().In(yellow), sentence(s.Cohort.LeftOut))
	if findingHeight > 0 {
		c.paragraph(b.cutTop(findingHeight), findingStyle.Centred(), sentence(s.Training.Finding))
	}
	b = b.cutTop(panel)
	c.panel(b, corner, surface)
	b = b.inset(16, gap)
	for _, f := range facts {
		line := b.cutTop(factHeight)
		c.text(line.cutLeft(136), caption, f[0])
		c.fitted(line, rowText, sentence(f[1]))
	}
}

func (c Cohort) describe() string {
	return fmt.Sprintf("With %s: %s. Atlas %s.", wording.Count(c.Scans, "scan"), wording.Groups(c.Target, c.Cases, c.Scans-c.Cases), c.Atlas)
}

func (s State) trainingFacts() [][2]string {
	now := "waiting for the coordinator to ask"
	if s.Uplink.Health != Healthy {
		now = "waiting for the uplink: " + s.Uplink.Text
	}
	facts := [][2]string{
		{"Now", cmp.Or(s.Training.Step, now)},
		{"Being shared", cmp.Or(s.Training.Sharing, "nothing at the moment")},
		{"Seen by others", s.Training.Terms},
		{"Never shared", "Scans, names, or any one person's diagnosis"},
	}
	// The smallest screen has no room for more lines, so a run's end takes those that have nothing to say.
	switch t := s.Training; {
	case t.Outcome == "":
	case t.Step == "" && s.Uplink.Health == Healthy:
		facts[0], facts[1] = [2]string{"Last run", t.Outcome}, [2]string{"Its pack", t.Pack}
	default:
		facts[1] = [2]string{"Last run", t.Outcome + "; " + t.Pack}
	}
	if s.Training.Budget != "" {
		facts = append(facts, [2]string{"Privacy budget", s.Training.Budget})
	}
	return facts
}
