package coordinator_test

import (
	"archive/zip"
	"bytes"
	"crypto/ed25519"
	"math"
	"os"
	"testing"

	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/modelpack"
)

// Commit f6c32df wrote the folder, from this package's simulated study and plan.
// It has four sites, the last revoked, and the key of site i is made from bytes of
// i+1. Run 1 finished and was pushed. Run 2 repeats it, and stopped before round 3.
func TestAStateFolderOfFormat1OpensAndResumes(t *testing.T) {
	archive := must(zip.OpenReader("testdata/state-format1.zip"))
	defer archive.Close()
	f := &federation{t: t, dir: t.TempDir(), address: "127.0.0.1:0", options: coordinator.Options{Sign: sign, Decode: decode}}
	check(t, os.CopyFS(f.dir, archive))
	f.serve()

	found := f.Snapshot()
	if len(found.Sites) != 4 || !f.site(name(3)).Revoked || f.site(name(0)).Joules == 0 || len(found.Releases) != 1 || len(found.Runs) != 2 {
		t.Fatalf("the folder opens as %+v", found)
	}
	if run := f.run(); run.Next != "round 3 of 4" || len(run.Steps) != 7 || len(run.Curve) != 2 {
		t.Fatalf("the unfinished run opens as %+v", run)
	}
	if !bytes.Equal(must(f.Content(found.Releases[0].Release)), must(f.Pack("1"))) {
		t.Error("the release is not the pack of run 1")
	}

	first, record := found.Runs[0], must(decode(must(f.Pack("1")))).Record
	if first.State != coordinator.Finished || first.Record != record || record.Calls.All().Total() == 0 || record.Sensitivity == 0 || len(first.Steps) != first.Total {
		t.Errorf("the finished run opens as %+v, and its pack's record is %+v", first, record)
	}
	if rollout := found.Releases[0]; !first.Simulated || !found.Runs[1].Simulated || !rollout.Simulated || !rollout.Current || len(rollout.Refused) != 3 {
		t.Errorf("the release opens as %+v, and the runs as simulated: %v, %v", rollout, first.Simulated, found.Runs[1].Simulated)
	}
	if events := f.securityEvents(); len(events) != 10 || events[5] != "revoked site3+0" || len(found.Audit) < 40 {
		t.Errorf("the audit log opens with %d lines, and the events %q", len(found.Audit), events)
	}
	if f.site(name(0)).YetToJoin() {
		t.Error("a site that had joined is yet to")
	}

	for i := range 3 {
		e, _, err := f.Draft(name(i), f.address) // for the coordinator's key and address
		check(t, err)
		e.Key = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{byte(i + 1)}, ed25519.SeedSize))
		f.connect(trainingClient(e, clinic(i), learn.Policy{}))
	}
	eventually(t, "the run ended", func() bool { return f.run().State.Ended() })
	if run := f.run(); run.State != coordinator.Finished || len(run.Steps) != run.Total {
		t.Fatalf("the run ends as %+v", run)
	}

	// Processors round differently, so the packs are compared by their results.
	public := owner.Public().(ed25519.PublicKey)
	whole, resumed := must(modelpack.Decode(must(f.Pack("1")), public)), must(modelpack.Decode(must(f.Pack("2")), public))
	t.Logf("the packs are %s and %s", whole.ID(), resumed.ID())
	for i := 120; i < 200; i++ {
		want, got := must(whole.NewScorer().Score(study.Scan(i))), must(resumed.NewScorer().Score(study.Scan(i)))
		if math.Abs(got.Probability-want.Probability) > 0.02 {
			t.Errorf("scan %d has probability %.3f, and %.3f without the upgrade", i, got.Probability, want.Probability)
		}
	}
}
