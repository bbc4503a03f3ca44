package main

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/fl-uplink/coordinator"
	"github.com/boldbox/boldbox/internal/durable"
	"github.com/boldbox/boldbox/internal/fl-uplink/dashboard"
)

type siteCmd struct {
	Add    siteAddCmd    `cmd:"" help:"Enrol a site, and write the file that it joins with."`
	List   siteListCmd   `cmd:"" help:"Show the sites and what they run."`
	Revoke siteRevokeCmd `cmd:"" help:"Shut a site out at once."`
}

// An enrolmentFile is what site add writes and join reads.
type enrolmentFile struct {
	uplink.Enrolment
	// Owner signs the packs that the site takes.
	Owner ed25519.PublicKey
}

type siteAddCmd struct {
	Name    string `arg:"" help:"The site's name."`
	Address string `placeholder:"HOST:PORT" help:"Where the site reaches your coordinator. The default is this machine, where serve last listened."`
	Output  string `short:"o" placeholder:"FILE" help:"The enrolment to write. The default is NAME.enrolment."`
	Rekey   bool   `help:"Give an enrolled site a new key, and shut its old one out."`
}

func (c siteAddCmd) Run(h *home) error {
	registry, err := coordinator.OpenRegistry(h.stateDir())
	if err != nil {
		return err
	}
	draft, enrolled, err := registry.Draft(c.Name, c.Address)
	if errors.Is(err, coordinator.ErrNotEnrolled) {
		if c.Address, err = h.uplinkAddress(); err == nil {
			draft, enrolled, err = registry.Draft(c.Name, c.Address)
		}
	}
	if err != nil {
		return err
	}
	if enrolled && !c.Rekey {
		return fmt.Errorf("%s is enrolled already; --rekey gives it a new key, and shuts the old one out", draft.Site)
	}
	path := cmp.Or(c.Output, coordinator.EnrolmentFile(draft.Site))
	if _, err := os.Lstat(path); err == nil {
		if old, err := readEnrolment(path); err != nil || old.Site != draft.Site || !old.Coordinator.Equal(draft.Coordinator) {
			return fmt.Errorf("%s exists, and is not this site's enrolment: name another file with -o", path)
		}
	}
	data, err := json.MarshalIndent(enrolmentFile{draft, h.keys.Public()}, "", "  ")
	if err := cmp.Or(err, checkOutput(path)); err != nil {
		return err
	}
	// The file comes first, since it holds the only copy of the key.
	if err := durable.WriteFile(path, append(data, '\n')); err != nil {
		return err
	}
	if err := registry.ConfirmFile(draft, filepath.Base(path)); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	notify("enrolled %s, to dial %s", draft.Site, draft.Address)
	notify("wrote %s, for `boldbox join` at the site; it holds the site's private key, so send it privately", path)
	return nil
}

// uplinkAddress is where serve last listened, with this machine's name if that was everywhere.
func (h *home) uplinkAddress() (string, error) {
	last, err := os.ReadFile(h.listenFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	host, port, err := net.SplitHostPort(cmp.Or(string(last), ":"+uplinkPort))
	if err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		host, err = os.Hostname()
	}
	return net.JoinHostPort(host, port), err
}

func readEnrolment(path string) (e enrolmentFile, err error) {
	file, err := os.Open(path)
	if err != nil {
		return e, err
	}
	defer file.Close()
	if err = json.NewDecoder(io.LimitReader(file, uplink.MaxMessage)).Decode(&e); err != nil {
		return e, fmt.Errorf("%s is not an enrolment from `boldbox site add`, or is damaged", path)
	}
	err = e.Validate()
	if err == nil && len(e.Owner) != ed25519.PublicKeySize {
		err = errors.New("the owner's key is damaged")
	}
	if err != nil {
		err = fmt.Errorf("%s is not an enrolment from `boldbox site add`: %w", path, err)
	}
	return e, err
}

type siteListCmd struct{}

func (siteListCmd) Run(ctx context.Context, h *home) error {
	now, live, err := h.federation(ctx)
	if err != nil {
		return err
	}
	if len(now.Sites) == 0 {
		notify("no site is enrolled; enrol one with `boldbox site add NAME`")
		return nil
	}
	if !live {
		notify("`boldbox serve` is not running, so this is what the sites last said")
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SITE\tLINK\tLAST SEEN\tTAKING PART\tPACKS\tFIRMWARE\tLAST PROBLEM")
	for _, site := range now.Sites {
		var packs []string
		for _, pack := range site.Packs {
			text := fmt.Sprintf("%s (%s)", pack.Name, pack.ID)
			if !pack.Target.Is("") {
				text += " for " + pack.Target.Name()
			}
			if pack.Simulated {
				text += " SIMULATED"
			}
			packs = append(packs, text)
		}
		part := "no"
		if site.TakingPart() {
			part = "yes"
		}
		problem := site.Problem
		if !site.ProblemAt.IsZero() {
			problem += " (" + dashboard.When(site.ProblemAt) + ")"
		}
		cells := []string{site.Name, site.Presence(), dashboard.When(site.LastSeen), part, strings.Join(packs, ", "), site.Firmware, problem}
		for i, cell := range cells {
			cells[i] = printable(cmp.Or(cell, "-"))
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}

type siteRevokeCmd struct {
	Name string `arg:"" help:"The site's name."`
}

func (c siteRevokeCmd) Run(h *home) error {
	registry, err := coordinator.OpenRegistry(h.stateDir())
	if err != nil {
		return err
	}
	if err := registry.Revoke(c.Name); err != nil {
		return err
	}
	notify("revoked %s; it keeps the packs that it has, and gets no more", c.Name)
	return nil
}
