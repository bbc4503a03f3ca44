package main

import (
	"cmp"
	"fmt"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/fl-uplink/privacy"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
	"github.com/boldbox/boldbox/trainer"
)

// siteFlags apply to every site: a card or a workstation, with a coordinator or with Flower.
type siteFlags struct {
	Proxy      string   `placeholder:"URL" help:"The site's HTTP proxy."`
	AllowModel []string `placeholder:"NAME" help:"A network that the site may train. Repeat it for each; the default is all."`
}

// policyFlags say on what terms a site trains with a coordinator.
type policyFlags struct {
	siteFlags
	MinSites *int     `placeholder:"N" help:"The fewest sites in any sum that holds this site's data (default: 3)."`
	Epsilon  *float64 `placeholder:"E" help:"Insist on differential privacy, with this budget over all runs."`
}

// terms checks the proxy and the site's policy.
func (f policyFlags) terms() (*settings.Uplink, error) {
	link := new(settings.Uplink)
	if proxy, err := uplink.ParseProxy(f.Proxy); err != nil {
		return nil, err
	} else if proxy != nil {
		link.Proxy = proxy.String()
	}
	for _, name := range f.AllowModel {
		model, err := trainer.FindModel(name)
		if err := cmp.Or(err, model.Packable()); err != nil {
			return nil, err
		}
		link.Models = append(link.Models, model.Name)
	}
	if f.MinSites != nil {
		if link.MinSites = *f.MinSites; link.MinSites < secagg.MinSites || link.MinSites > secagg.MaxSites {
			return nil, fmt.Errorf("--min-sites is from %d to %d, not %d", secagg.MinSites, secagg.MaxSites, link.MinSites)
		}
	}
	if f.Epsilon != nil {
		link.Epsilon = *f.Epsilon
		return link, privacy.Budget{Epsilon: link.Epsilon, Delta: privacy.DefaultDelta}.Validate()
	}
	return link, nil
}
