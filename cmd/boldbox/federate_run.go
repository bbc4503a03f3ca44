package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/boldbox/boldbox/connectome"
	"github.com/boldbox/boldbox/connectome/atlasfile"
	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/fl-uplink/learn"
	"github.com/boldbox/boldbox/internal/appliance/packstore"
	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/internal/fl-uplink/dashboard"
	"github.com/boldbox/boldbox/modelpack"
)

// runFlags apply to a run with the enrolled sites.
type runFlags struct {
	Push   bool   `help:"Push the finished pack to the sites."`
	Force  bool   `help:"With --push, push the pack even if it is not shown to beat chance, or is clearly worse than the current one."`
	Tested string `name:"validate" placeholder:"PACK" help:"Test this pack across the sites, without training. -o signs a copy that is calibrated for them."`
	Follow string `xor:"mode" placeholder:"RUN" help:"Follow a run that has begun, or fetch its pack, instead of starting one."`
	Cancel string `xor:"mode" placeholder:"RUN" help:"Cancel a run."`
}

func (c federateCmd) Run(ctx context.Context, h *home, line *kong.Context) error {
	given := givenFlags(line)
	other := func(allowed ...string) bool {
		return slices.ContainsFunc(given, func(name string) bool { return !slices.Contains(allowed, name) })
	}
	switch {
	case c.Simulate && c.runFlags != runFlags{}:
		return errors.New("--push, --validate, --follow and --cancel are for the enrolled sites, not for --simulate")
	case c.Simulate:
		return c.simulate(ctx, h)
	case c.Scans != "" || slices.Contains(given, "folds") || c.readsTable() || c.Predictions != "" || c.simulateFlags != simulateFlags{}:
		return errors.New("scans, --labels, --folds, --predictions, --clients and --alone need --simulate: in a real run, each site reads its own scans")
	case c.Follow != "" && c.Push:
		return errors.New("--push is chosen when a run starts: write this run's pack with -o, and give it to `boldbox push`")
	case c.Follow != "" && other("follow", "output", "report", "validate"), c.Cancel != "" && other("cancel"):
		return errors.New("a run's plan is fixed when it starts: --follow takes only -o, --report and --validate, and --cancel nothing more")
	case c.Tested != "" && other("validate", "follow", "output", "report", "name", "quorum", "pipeline", "strategy"):
		return errors.New("--validate trains nothing: it takes only -o, --name, --report, --quorum, --pipeline and --strategy")
	case c.Follow == "" && c.Cancel == "" && c.Tested == "" && c.Output == "" && !c.Push:
		return errors.New("the run's pack needs somewhere to go: give -o PACK or --push")
	}
	err := c.runWithSites(ctx, h)
	if errors.Is(err, dashboard.ErrNotRunning) {
		err = fmt.Errorf("%w\nStart `boldbox serve`, or try a federation on this machine alone with --simulate", err)
	}
	return err
}

// readsTable reports whether a flag is about a label table, and not about what a run trains.
func (c federateCmd) readsTable() bool {
	rest := c.tableFlags
	rest.Case, rest.Control = "", nil
	return !reflect.ValueOf(rest).IsZero() || c.Case == "" && c.Control != nil
}

// givenFlags names the flags on the command line, without those left at their defaults.
func givenFlags(line *kong.Context) (names []string) {
	for _, step := range line.Path {
		if step.Flag != nil {
			names = append(names, step.Flag.Name)
		}
	}
	return names
}

func (c federateCmd) runWithSites(ctx context.Context, h *home) error {
	if c.Cancel != "" {
		err := h.console().Cancel(ctx, c.Cancel)
		if err == nil {
			notify("cancelled run %s", c.Cancel)
		}
		return err
	}
	now, err := h.console().Snapshot(ctx)
	if err := cmp.Or(err, checkOutputs(append(c.outputs(), output{"-o", c.Output}), c.Reference, c.Atlas, c.Tested)); err != nil {
		return err
	}
	var tested *modelpack.Pack
	if c.Tested != "" {
		if tested, err = h.openPack(c.Tested); err != nil {
			return err
		}
	}
	id := c.Follow
	if id == "" {
		if id, err = c.start(ctx, h, now, tested); err != nil {
			return err
		}
	}
	run, data, err := followRun(ctx, h.console(), id)
	if ctx.Err() != nil {
		notify("run %s goes on in `boldbox serve`: follow it with `boldbox federate --follow %[1]s -o PACK`, or end it with `boldbox federate --cancel %[1]s`", id)
	}
	if err != nil {
		return err
	}
	if run.Validates != "" {
		return c.writeValidation(h, run, tested)
	} else if tested != nil {
		return fmt.Errorf("run %s trained a pack, and validated none: leave out --validate", id)
	}
	return c.writeResult(h, run, data)
}

func (c federateCmd) start(ctx context.Context, h *home, now coordinator.Snapshot, tested *modelpack.Pack) (id string, err error) {
	if i := slices.IndexFunc(now.Runs, func(r coordinator.Run) bool { return !r.State.Ended() }); i >= 0 {
		return "", fmt.Errorf("run %s has not ended: add --follow %[1]s or --cancel %[1]s", now.Runs[i].ID)
	}
	// With an earlier run's seed the rounds would repeat its sums, and a site missing from one would be their difference.
	plan, err := c.planFlags.plan(h, uint64(rand.Uint32()))
	options := coordinator.RunOptions{Quorum: int(c.Quorum), Push: c.Push, Force: c.Force}
	if tested != nil {
		plan.Validate, plan.Atlas, plan.Target, options.Validates = tested, tested.Atlas, tested.Target, tested.ID()
	} else if err == nil {
		err = c.completePlan(h, &plan)
	}
	if err != nil {
		return "", err
	}
	// An interrupt must not hide a run that has begun.
	if id, err = h.console().Start(context.WithoutCancel(ctx), plan, options); err != nil {
		return "", err
	}
	notify("started run %s, on the %s atlas, for %s, with seed %d", id, printable(plan.Atlas.Name), plan.Target.Name(), plan.Seed)
	for _, site := range now.Sites {
		switch {
		case site.Revoked:
		case !site.Online:
			notify("%s is offline", site.Name)
		case !site.Ready:
			notify("%s has no scans to train on", site.Name)
		}
	}
	return id, nil
}

// completePlan adds the target, and what the pack that the sites run says of their scans.
func (c federateCmd) completePlan(h *home, plan *learn.Plan) error {
	table, err := c.table("")
	if err == nil && plan.Atlas == nil {
		plan.Atlas, err = h.findAtlas(c.Atlas)
	}
	if err != nil {
		return err
	}
	plan.Target = table.Target
	plan.Current, err = h.pushedPack(func(r uplink.Release) bool {
		return r.Target.Is(plan.Target) && strings.EqualFold(r.Atlas, plan.Atlas.Name)
	})
	if current := plan.Current; current != nil {
		if current.Validation != nil {
			plan.Preparation = cmp.Or(plan.Preparation, current.Validation.Preparation)
		}
		plan.Preparation = cmp.Or(plan.Preparation, current.Preparation)
	}
	return err
}

// findAtlas takes the atlas from the last pack pushed, or from a download around the working folder.
func (h *home) findAtlas(name string) (*connectome.Atlas, error) {
	pack, err := h.pushedPack(func(r uplink.Release) bool { return name == "" || strings.EqualFold(r.Atlas, name) })
	switch {
	case err != nil:
		return nil, err
	case pack == nil && name == "":
		return nil, errors.New("the run needs the sites' atlas, and no pack has been pushed: give --atlas IMAGE or --reference PACK")
	case pack == nil:
		atlas, err := atlasfile.Find(strings.ToLower(name), ".")
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("no pack on the %s atlas has been pushed, and no Resources folder here holds it: give --atlas its image", name)
		}
		return atlas, err
	}
	return pack.Atlas, nil
}

// pushedPack returns the last wanted pack that was pushed, or nil.
func (h *home) pushedPack(wanted func(uplink.Release) bool) (*modelpack.Pack, error) {
	registry, err := coordinator.OpenRegistry(h.stateDir())
	if err != nil {
		return nil, err
	}
	release, found, err := lastPushed(registry, wanted)
	if err != nil || !found {
		return nil, err
	}
	data, err := registry.Content(release)
	if err != nil {
		return nil, err
	}
	pack, err := h.decodePushed(data)
	if err != nil {
		return nil, fmt.Errorf("the last pack pushed: %w", err)
	}
	return pack, nil
}

// decodePushed opens one of the user's packs as a site would, since it may be inside a roll-back.
func (h *home) decodePushed(data []byte) (*modelpack.Pack, error) {
	change, err := packstore.Open(nil, nil, h.keys.Public()).Install(data)
	return change.Pack, err
}

// followRun shows a run's progress until it ends, and returns its signed pack.
func followRun(ctx context.Context, console dashboard.Client, id string) (run coordinator.Run, pack []byte, err error) {
	bar := startProgress("Run " + id)
	defer bar.finish()
	var problem statusLine
	var before coordinator.Step
	told, excluded := 0, 0
	err = watch(ctx, func() (done bool, err error) {
		if run, err = console.Run(ctx, id); err != nil {
			return false, err
		}
		for ; excluded < len(run.Excluded); excluded++ {
			notify("starting again without %s: %s", run.Excluded[excluded].Site, printable(run.Excluded[excluded].Cause))
			told = 0
		}
		for ; told < len(run.Steps); told++ {
			notifySiteChanges(before, run.Steps[told])
			before = run.Steps[told]
		}
		switch run.State {
		case coordinator.Finished:
			if run.Validates == "" {
				pack, err = console.Pack(ctx, id)
			}
			return true, err
		case coordinator.Failed:
			return true, fmt.Errorf("run %s failed: %s", id, printable(run.Problem))
		case coordinator.Cancelled:
			return true, fmt.Errorf("run %s was cancelled", id)
		}
		problem.print(run.Problem)
		bar.count(len(run.Steps), run.Total)
		return false, nil
	})
	return run, pack, err
}

// notifySiteChanges names the sites that have come or gone since the step before.
func notifySiteChanges(before, step coordinator.Step) {
	for _, dropped := range step.Dropped {
		if !slices.Contains(before.Dropped, dropped) {
			notify("%s: without %s: %s", step.Name, dropped.Site, printable(dropped.Cause))
		}
	}
	if !slices.Equal(before.Sites, step.Sites) {
		notify("%s: with %s", step.Name, strings.Join(step.Sites, ", "))
	}
}

func (c federateCmd) writeResult(h *home, run coordinator.Run, data []byte) error {
	pack, err := modelpack.Decode(data, h.keys.Public())
	if err != nil {
		return err
	}
	if c.Output == "" {
		notify("the coordinator keeps the pack: write it with `boldbox federate --follow %s -o PACK`", run.ID)
	} else if err := durable.Replace(c.Output, data, 0o644); err != nil {
		return err
	} else {
		notify("wrote %s", c.Output)
	}
	if err := cmp.Or(writeOutput(c.Report, runReport(run, pack).WriteHTML), writeCard(os.Stdout, pack)); err != nil {
		return err
	}
	if run.Comparison.Text != "" {
		notify("%s", printable(run.Comparison.Text))
	}
	if run.Problem != "" {
		return fmt.Errorf("run %s finished, but %s", run.ID, printable(run.Problem))
	}
	if run.Push {
		notify("pushed %s; `boldbox site list` shows who has it", printable(pack.Name))
	}
	return nil
}
