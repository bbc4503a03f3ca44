package trainer_test

import (
	"context"
	"fmt"
	"log"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/trainer"
	"github.com/boldbox/boldbox/trainer/cohort"
	"github.com/boldbox/boldbox/trainer/simulate"
	"github.com/boldbox/boldbox/trainer/split"
)

func simulatedCohort() *cohort.Cohort {
	c, err := simulate.New(simulate.Config{Subjects: 80, Regions: 30, Effect: 3}).Cohort(connectome.Tangent)
	if err != nil {
		log.Fatal(err)
	}
	return c
}

func ExampleTrain() {
	pack, _, err := trainer.Train(context.Background(), simulatedCohort(), trainer.Options{Model: trainer.Models()[0]})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pack.Model, "beats chance:", pack.Record.BeatsChance())
	// Output: compact beats chance: true
}

func ExampleEvaluate() {
	c := simulatedCohort()
	plan, err := split.BySite(c.Members)
	if err != nil {
		log.Fatal(err)
	}
	evaluation, err := trainer.Evaluate(context.Background(), c, plan, trainer.Options{Model: trainer.Models()[0]})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(evaluation.Method, "- beats chance:", trainer.Summarise(evaluation.Predictions).AUC.Low > 0.5)
	// Output: each of 4 sites left out - beats chance: true
}
