package simulation

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/boldbox/boldbox/trainer/cohort"
)

// A Client is one member of a federation, with its share of a cohort.
type Client struct {
	Name   string
	Cohort *cohort.Cohort
}

// A Division names the client that holds each scan.
type Division func(cohort.Member) string

// BySite makes each site a client.
func BySite(member cohort.Member) string { return cmp.Or(member.Site, "no site") }

// Evenly deals a cohort's people out to that many clients at random, as the Q-CNN paper does.
func Evenly(c *cohort.Cohort, clients int, seed uint64) Division {
	holder := map[string]int{}
	for _, i := range rand.New(rand.NewPCG(seed, 5)).Perm(len(c.Members)) {
		if _, dealt := holder[c.Members[i].Group]; !dealt {
			holder[c.Members[i].Group] = len(holder) % clients
		}
	}
	return func(member cohort.Member) string { return fmt.Sprint("client ", holder[member.Group]+1) }
}

func (d Division) clients(c *cohort.Cohort) (clients []Client) {
	shares := map[string][]cohort.Member{}
	for _, member := range c.Members {
		shares[d(member)] = append(shares[d(member)], member)
	}
	for _, name := range slices.Sorted(maps.Keys(shares)) {
		clients = append(clients, Client{name, c.With(shares[name])})
	}
	return clients
}
