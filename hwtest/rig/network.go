//go:build linux

package rig

import (
	"fmt"

	"github.com/boldbox/boldbox/internal/hwtest/need"
)

// UplinkAddress is all that a device can reach, and only if Machine.Uplink is set.
const UplinkAddress = "10.0.2.100:7443"

func (d *Device) network() string {
	const closed = "user,id=net,restrict=on"
	if d.Uplink == 0 {
		return closed
	}
	// QEMU's own forwarding carries only one connection, whereas it starts a command for each.
	relay := fmt.Sprintf("exec 2>/dev/null 3<>/dev/tcp/127.0.0.1/%d || exit; cat <&3 & cat <&0 >&3 & wait -n; kill $(jobs -p)", d.Uplink)
	return fmt.Sprintf("%s,guestfwd=tcp:%s-cmd:%s -c '%s'", closed, UplinkAddress, need.Tool(d.tb, "bash"), relay)
}
