// Package boldbox carries the sources of the programs that run on a card, so
// that the workstation's program can build them without a checkout.
package boldbox

import "embed"

// Source is the part of this module that image/init and appliance/device need.
//
//go:embed LICENSE go.mod go.sum appliance connectome display image/init kernel modelpack sensors
//go:embed fl-uplink/*.go fl-uplink/learn internal
//go:embed trainer/*.go trainer/cohort trainer/internal trainer/labels trainer/metrics trainer/split
var Source embed.FS
