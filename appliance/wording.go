package appliance

import (
	"errors"

	"github.com/boldbox/boldbox/appliance/stick"
	"github.com/boldbox/boldbox/connectome/source"
	"github.com/boldbox/boldbox/display"
	"github.com/boldbox/boldbox/internal/appliance/results"
	"github.com/boldbox/boldbox/internal/wording"
	"github.com/boldbox/boldbox/modelpack"
)

const (
	stepOpening   = "Opening the stick"
	stepFinding   = "Looking for scans"
	stepChecksums = "Working out checksums"
	stepEnergy    = "Measuring energy"
	stepSaving    = "Saving results"

	stepReadingTraining = "Reading the training scans"
)

var (
	pulledFault = display.Fault{
		Title:  "The stick was removed too early",
		Detail: "Its results may not have been saved.",
		Action: "Plug it in again, and leave it in until the screen says that it is safe to remove.",
	}
	stalledFault = display.Fault{
		Title:  "The stick is not answering",
		Detail: "Nothing has come from it for a minute.",
		Action: "Wait a little longer, or pull it out and plug it in again. If this happens again, use another stick.",
	}
	noScansFault = display.Fault{
		Title:  "There are no scans on this stick",
		Detail: "No file on it looks like DICOM, a brain image, a time series, a correlation matrix or a feature vector.",
		Action: "Copy the scans into any folder of the stick, unpack any zip file, and plug it in again.",
	}
)

func noPackFault(err error) display.Fault {
	fault := display.Fault{
		Title:  "No model is installed",
		Detail: "The card holds no model pack.",
		Action: "Ask whoever supplied this device for a new card image, and write it to the card.",
	}
	if err != nil {
		fault.Detail = err.Error()
	}
	return fault
}

func mountFault(err error) display.Fault {
	fault := display.Fault{
		Title:  "This stick cannot be read",
		Detail: "It may be damaged: " + source.Cause(err) + ".",
		Action: "Plug it in again. If that does not help, check it on a computer, or use another stick.",
	}
	if unreadable, ok := errors.AsType[*stick.FormatError](err); ok {
		fault.Detail = "It is not formatted, or its format is unknown."
		if unreadable.Format != "" {
			fault.Detail = "It is formatted as " + unreadable.Format + "."
		}
		fault.Action = "On a computer, copy its files elsewhere, format it as exFAT or FAT32, and copy the scans back."
	}
	return fault
}

func noReportNotice(err error) display.Notice {
	return display.Notice{
		Health: display.Failing,
		Title:  "The printable report was not saved",
		Detail: "The table, " + results.Table + ", is complete. The report is missing because " + results.WhyNotSaved(err) + ".",
	}
}

func unprovenNotice(p *modelpack.Pack) display.Notice {
	return display.Notice{Health: display.Failing, Title: "Every call for " + p.Target.Name() + " is inconclusive",
		Detail: "Pack " + p.Name + " is not shown to beat chance: " + wording.WhyUnproven(p.Record) + "."}
}
