package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/boldbox/boldbox/internal/appliance/settings"
	"github.com/boldbox/boldbox/internal/durable"
)

// A cardPolicy is what a site's last card agreed to. It is kept so that a
// replacement card never shares more because a flag was forgotten.
type cardPolicy struct {
	Models   []string
	MinSites int
	Epsilon  float64
}

func (h *home) cardPolicyFile(site string) string {
	return filepath.Join(h.dir, fmt.Sprintf("policy-%x.json", strings.ToLower(site)))
}

// inheritPolicy fills what the flags have left open from the site's last card.
func (h *home) inheritPolicy(link *settings.Uplink) error {
	path := h.cardPolicyFile(link.Enrolment.Site)
	var last cardPolicy
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil {
		err = json.Unmarshal(text, &last)
	}
	if err != nil {
		return fmt.Errorf("the site's policy in %s: %w; give it again with --reset-policy", path, err)
	}
	if len(link.Models) == 0 {
		link.Models = last.Models
	}
	link.MinSites, link.Epsilon = cmp.Or(link.MinSites, last.MinSites), cmp.Or(link.Epsilon, last.Epsilon)
	return nil
}

func (h *home) rememberPolicy(link *settings.Uplink) error {
	text, err := json.Marshal(cardPolicy{link.Models, link.MinSites, link.Epsilon})
	if err != nil {
		return err
	}
	return durable.Replace(h.cardPolicyFile(link.Enrolment.Site), text, 0o600)
}
