package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/appliance/workstation"
	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/modelpack"
	"github.com/boldbox/boldbox/trainer/cohort"
)

type joinCmd struct {
	Enrolment string `arg:"" help:"The file from the coordinator's site add."`
	Scans     string `arg:"" optional:"" help:"A folder of scans to train on. Without one, the site only receives packs."`
	memberFlags

	Packs string `placeholder:"DIR" help:"Where to keep the pushed packs. The default is site/packs in the home folder."`
	policyFlags
}

func (c joinCmd) Run(ctx context.Context, h *home) error {
	enrolment, enrolmentErr := readEnrolment(c.Enrolment)
	terms, termsErr := c.terms()
	if err := cmp.Or(enrolmentErr, termsErr); err != nil {
		return err
	}
	terms.Enrolment = settings.Enrolment(enrolment.Enrolment)
	site := c.site(h, c.Scans, *terms, enrolment.Address+" as "+enrolment.Site)
	dir := cmp.Or(c.Packs, filepath.Join(site.Dir, "packs"))
	return site.Join(ctx, enrolment.Owner, func(pack *modelpack.Pack, data []byte) error { return h.exportPushed(dir, pack, data) })
}

// exportPushed writes a pack under this user's signature, so that score opens it.
func (h *home) exportPushed(dir string, pack *modelpack.Pack, data []byte) error {
	name := "pushed-" + url.QueryEscape(strings.ToLower(pack.Atlas.Name))
	if target := pack.Target.Key(); target != "" {
		name += "@" + url.QueryEscape(target) // no escaped atlas holds an @
	}
	path := filepath.Join(dir, name+".pack")
	data, err := modelpack.Resign(data, h.keys.Owner, pack.Signer())
	if err := cmp.Or(err, checkOutput(path)); err != nil {
		return err
	}
	if err := durable.Replace(path, data, 0o644); err != nil {
		return err
	}
	notify("%s is in %s", printable(pack.Name), path)
	return nil
}

// memberFlags say how this workstation reads the scans that it trains on.
type memberFlags struct {
	tableFlags
	preparationFlags
	Atlas string `placeholder:"NAME|IMAGE" help:"The scans' atlas, if their names do not tell."`
}

// site returns this workstation as a site that trains on the scans in dir, if any, with the server named peer.
func (f memberFlags) site(h *home, dir string, terms settings.Uplink, peer string) workstation.Site {
	var status, ending statusLine
	return workstation.Site{
		Dir: filepath.Join(h.dir, "site"), Settings: terms,
		Load:  func(ctx context.Context) (*cohort.Cohort, error) { return f.loadScans(ctx, dir) },
		Print: func(line string) { notify("%s", printable(line)) },
		Changed: func(state uplink.State) {
			switch {
			case state.Connected && state.Problem != nil && terms.Flower != nil:
				status.print("refused a message: " + state.Problem.Error())
			case state.Connected:
				status.print("connected to " + peer)
			case state.Problem != nil:
				status.print("not connected, and trying again: " + state.Problem.Error())
			}
			if end := state.Ending; end.Outcome != "" {
				ending.print(end.Outcome + "; " + end.Pack)
			}
		},
	}
}

func (f memberFlags) loadScans(ctx context.Context, dir string) (*cohort.Cohort, error) {
	if dir == "" {
		if f.Labels != "" {
			return nil, errors.New("--labels needs a folder of scans")
		}
		notify("with no scans, this site receives packs and takes no part in training")
		return nil, nil
	}
	prepared, err := f.preparation()
	if err != nil {
		return nil, err
	}
	scans, err := f.load(ctx, dir, cohort.Options{Atlas: f.Atlas, Preparation: prepared})
	if err == nil && scans.Members[0].Connectivity == nil {
		return nil, fmt.Errorf("%s holds feature vectors, and a site needs the scans themselves", dir)
	}
	return scans, err
}
