package coordinator

import (
	"cmp"
	"crypto/ed25519"
	"fmt"
	"time"

	uplink "github.com/boldbox/boldbox/fl-uplink"
)

// Draft returns an enrolment with a new key, which counts for nothing until it
// is given to [Registry.Confirm]. Without an address the site must be enrolled,
// and keeps the one it had. replaces tells that it has a key, which Confirm ends.
func (r *Registry) Draft(name, address string) (e uplink.Enrolment, replaces bool, err error) {
	book, err := r.read()
	if err != nil {
		return e, false, err
	}
	if replaces = book.enrolled(name); !replaces && address == "" {
		return e, false, fmt.Errorf("site %q %w", name, ErrNotEnrolled)
	}
	member, err := book.place(name)
	if err != nil {
		return e, false, err
	}
	e = uplink.Enrolment{Site: member.Name, Coordinator: book.Key.Public().(ed25519.PublicKey), Address: cmp.Or(address, member.Address)}
	_, e.Key, err = ed25519.GenerateKey(nil)
	return e, replaces, cmp.Or(err, e.Validate())
}

// Confirm puts a draft in force.
func (r *Registry) Confirm(e uplink.Enrolment) error {
	return r.update(func(book *register) (string, error) {
		verb := "enrolled "
		if book.enrolled(e.Site) {
			verb = "gave a new key to "
		}
		member, err := book.place(e.Site)
		if err != nil {
			return "", err
		}
		*member = Member{Name: member.Name, Key: e.Key.Public().(ed25519.PublicKey), Address: e.Address, Enrolled: time.Now().UTC()}
		return verb + member.Name, nil
	})
}

func (book *register) enrolled(name string) bool {
	member := book.member(name)
	return member != nil && !member.Revoked
}
