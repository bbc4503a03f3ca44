// Boldbox trains models on resting-state fMRI, scores scans with them, and
// makes the cards that turn a Raspberry Pi 4 into a clinic's appliance.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"github.com/boldbox/boldbox/internal/filename"
	"github.com/boldbox/boldbox/internal/version"
	"github.com/boldbox/boldbox/internal/wording"
)

// commands is the command line. A command's Run method may take a
// context.Context, which ends on an interrupt, and the *home.
type commands struct {
	Demo       demoCmd       `cmd:"" help:"Run the whole job on a simulated cohort, with nothing downloaded."`
	Fetch      fetchCmd      `cmd:"" help:"Download ABIDE I, with its table and atlases."`
	Prepare    prepareCmd    `cmd:"" help:"Write scans' denoised region series and quality figures as a BIDS derivative."`
	Train      trainCmd      `cmd:"" help:"Train a network and write a signed pack."`
	Evaluate   evaluateCmd   `cmd:"" help:"Cross-validate a model."`
	Validate   validateCmd   `cmd:"" help:"Test a finished pack on a labelled cohort."`
	Compare    compareCmd    `cmd:"" help:"Cross-validate every model on every atlas, pipeline and strategy."`
	Features   featuresCmd   `cmd:"" help:"Write scans' feature vectors for a pack."`
	Score      scoreCmd      `cmd:"" help:"Score scans with a pack, as CSV on standard output."`
	Explain    explainCmd    `cmd:"" help:"Show which regions one scan's result rests on."`
	Appliance  applianceCmd  `cmd:"" help:"Run the appliance here, with a folder for a stick."`
	Inspect    inspectCmd    `cmd:"" help:"Show a pack's model card."`
	Export     exportCmd     `cmd:"" help:"Write a pack's network as ONNX."`
	Bench      benchCmd      `cmd:"" help:"Measure the time, size and energy of each stage and precision."`
	Image      imageCmd      `cmd:"" help:"Make the card image for one clinic's Raspberry Pi."`
	Firmware   firmwareCmd   `cmd:"" help:"Sign this version's software as an update for your devices."`
	Selftest   selftestCmd   `cmd:"" help:"Prepare a stick that makes a device test itself and write a report."`
	Rollback   rollbackCmd   `cmd:"" help:"Sign an order that returns your devices to an older pack."`
	Serve      serveCmd      `cmd:"" help:"Run the coordinator and its dashboard."`
	Site       siteCmd       `cmd:"" help:"Enrol, list or revoke the coordinator's sites."`
	Push       pushCmd       `cmd:"" help:"Send a pack or firmware to every site."`
	Join       joinCmd       `cmd:"" help:"Make this workstation a site of someone's federation."`
	Federate   federateCmd   `cmd:"" help:"Train one model with the enrolled sites, whose scans stay where they are."`
	Flower     flowerCmd     `cmd:"" help:"Train with an existing Flower federation."`
	Key        keyCmd        `cmd:"" help:"Share your public key, or trust a colleague's."`
	Completion completionCmd `cmd:"" help:"Print the script that completes commands in your shell."`

	Version kong.VersionFlag `help:"Print the version."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt ends the program at once
	args := os.Args[1:]
	if len(args) == 0 || args[0] == "help" {
		args = append(args[min(1, len(args)):], "--help")
	}
	parser := newParser(ctx)
	kongplete.Complete(parser)
	command, err := parser.Parse(args)
	parser.FatalIfErrorf(err)
	if err := command.Run(); err != nil {
		if ctx.Err() != nil {
			notify("interrupted")
			os.Exit(130)
		}
		notify("error: %v", err)
		os.Exit(1)
	}
}

func newParser(ctx context.Context) *kong.Kong {
	return kong.Must(new(commands),
		kong.Name("boldbox"),
		exactStrings,
		kong.Description("Train, pack and score fMRI models that tell a case group from controls.\n\n"+wording.Disclaimer),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"version": "boldbox " + version.String()},
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.BindSingletonProvider(openHome),
	)
}

// notify writes a line to standard error.
func notify(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "boldbox:", filename.Valid(fmt.Sprintf(format, args...)))
}
