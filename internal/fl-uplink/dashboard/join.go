package dashboard

import (
	"cmp"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/boldbox/boldbox/fl-uplink/coordinator"
)

// joinCommand connects a workstation, when it is run beside the site's enrolment file.
func joinCommand(site coordinator.Site) string {
	file := cmp.Or(site.File, coordinator.EnrolmentFile(site.Name))
	if strings.HasPrefix(file, "-") {
		file = "./" + file // or it would be taken for a flag
	}
	return "boldbox join " + shellescape.Quote(file)
}

// rekeyCommand writes a site a new enrolment file.
func rekeyCommand(site coordinator.Site) string {
	command := "boldbox site add --rekey "
	if strings.HasPrefix(site.Name, "-") {
		command += "-- "
	}
	return command + shellescape.Quote(site.Name)
}
