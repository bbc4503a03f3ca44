package coordinator

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	uplink "github.com/boldbox/boldbox/fl-uplink"
	"github.com/boldbox/boldbox/internal/fl-uplink/secagg"
)

// ErrNotEnrolled reports a name that no site has, or that of a revoked site.
var ErrNotEnrolled = errors.New("is not enrolled")

// Draft returns an enrolment with a new key, which has no effect until it
// is given to [Registry.Confirm]. Without an address the site must be enrolled,
// and keeps the one it had. replaces reports that Confirm will replace its key.
func (r *Registry) Draft(name, address string) (e uplink.Enrolment, replaces bool, err error) {
	state, err := r.read()
	if err != nil {
		return e, false, err
	}
	if replaces = state.enrolled(name); !replaces && address == "" {
		return e, false, fmt.Errorf("site %q %w", name, ErrNotEnrolled)
	}
	member, err := state.findOrAdd(name)
	if err != nil {
		return e, false, err
	}
	e = uplink.Enrolment{Site: member.Name, Coordinator: state.Key.Public().(ed25519.PublicKey), Address: cmp.Or(address, member.Address)}
	_, e.Key, err = ed25519.GenerateKey(nil)
	return e, replaces, cmp.Or(err, e.Validate())
}

// Confirm puts a draft in force.
func (r *Registry) Confirm(e uplink.Enrolment) error { return r.ConfirmFile(e, "") }

// EnrolmentFile returns the usual name of the file that holds a site's enrolment.
func EnrolmentFile(site string) string {
	return url.QueryEscape(strings.ReplaceAll(site, " ", "-")) + ".enrolment"
}

// ConfirmFile is Confirm for a draft that was written to a file of that name.
func (r *Registry) ConfirmFile(e uplink.Enrolment, file string) error {
	return r.update(func(state *registryState) (string, error) {
		verb := "enrolled "
		if state.enrolled(e.Site) {
			verb = "gave a new key to "
		}
		member, err := state.findOrAdd(e.Site)
		if err != nil {
			return "", err
		}
		*member = Member{Name: member.Name, Key: e.Key.Public().(ed25519.PublicKey), Address: e.Address, Enrolled: time.Now().UTC(), File: file}
		return verb + member.Name, nil
	})
}

// Add drafts and confirms at once, for a site that is new or was revoked. The
// Enrolment holds the only copy of the site's key.
func (r *Registry) Add(name, address string) (uplink.Enrolment, error) {
	e, replaces, err := r.Draft(name, address)
	if err != nil {
		return e, err
	}
	if replaces {
		return e, fmt.Errorf("site %q is enrolled already", e.Site)
	}
	return e, r.Confirm(e)
}

// Revoke shuts a site out.
func (r *Registry) Revoke(name string) error {
	return r.update(func(state *registryState) (string, error) {
		member := state.member(name)
		if member == nil {
			return "", fmt.Errorf("site %q %w", name, ErrNotEnrolled)
		}
		member.Revoked = true
		return "revoked " + member.Name, nil
	})
}

func (state *registryState) member(name string) *Member {
	if i := slices.IndexFunc(state.Members, func(m Member) bool { return strings.EqualFold(m.Name, name) }); i >= 0 {
		return &state.Members[i]
	}
	return nil
}

// findOrAdd returns a site's entry, and makes one if there is none.
func (state *registryState) findOrAdd(name string) (*Member, error) {
	switch {
	case name == "" || len(name) > 64 || name != strings.TrimSpace(uplink.Line(name)):
		return nil, fmt.Errorf("a site's name is 1 to 64 bytes of printable text with no space at either end, not %.80q", name)
	case state.member(name) != nil:
	case len(state.Members) >= secagg.MaxSites:
		return nil, fmt.Errorf("a federation has at most %d sites", secagg.MaxSites)
	default:
		state.Members = append(state.Members, Member{Name: name})
	}
	return state.member(name), nil
}

func (state *registryState) enrolled(name string) bool {
	member := state.member(name)
	return member != nil && !member.Revoked
}
